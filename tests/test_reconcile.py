"""Merging two clones' copies of a mission loses nothing, in either order, and invents nothing."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gitmission.model.mission import Branch, Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import Attempt, Feature, Head, Item, Ran, Signature, Tip, Verdict
from gitmission.rules import reconcile
from gitmission.rules.gate import blockers
from gitmission.rules.schedule import chain_lengths

AT = "2026-01-01T00:00:00.000Z"
BRANCH = Branch("tip", "tree", {})
HEAD = Head(
    id="m",
    title="M",
    state="running",
    base="main",
    start="start",
    created=Signature(author="Test", at=AT),
    checks=["check"],
    validators=[],
)


def work(name, position):
    return Feature(id=name, description=f"Build {name}.", needs=[], position=position)


def issue(name):
    return Item(
        id=name,
        kind="issue",
        severity="non_blocking",
        description=name,
        milestone="main",
        raised=AT,
    )


BASE = Mission(head=HEAD).after([work("a", 0), work("b", 1), issue("i-a"), issue("i-b")])
ACTIONS = """land fail cancel reword verify need remove add dismiss restate raise
title check assert passes fails judge pause complete merged"""
steps = st.lists(st.tuples(st.sampled_from(ACTIONS.split()), st.sampled_from("ab")), max_size=6)


def step(mission, action, name, mark):
    """One thing that a clone may do. `mark` is text that nothing else holds."""
    head, feature, item = mission.head, mission.features.get(name), mission.items[f"i-{name}"]
    other, by = mission.features.get("ab"[name == "a"]), Signature(author=mark, at=AT, reason=mark)
    attempt = Attempt(task=mark, agent="bot", result="failed", started=AT, ended=AT)
    changes = {
        "add": work(mark, 2),
        "raise": issue(mark),
        "title": head.but(title=mark),
        "check": head.but(checks=[*head.checks, mark]),
        "assert": head.but(assertions=[Assertion(id="A", text=mark)]),
        "passes": Tip(commit="tip", tree="tree", ran=[Ran(command="check", exit_code=0)]),
        "fails": Tip(commit="tip", tree="tree", ran=[Ran(command="check", exit_code=1)]),
        "judge": Verdict(validator="v", passed=name == "a", commit="tip", tree="tree"),
        "pause": head.but(state="paused"),
        "complete": head.but(state="complete"),
        "merged": head.but(state="merged"),
    }
    if item.status == "open":
        changes["dismiss"] = item.but(status="dismissed", dismissal=by)
        changes["restate"] = item.but(severity="blocking")
    if feature and feature.status == "pending":
        tried = feature.but(attempts=[*feature.attempts, attempt])
        changes["land"] = tried.but(status="done", commits=[*feature.commits, mark])
        changes["fail"] = tried.but(status="failed")
        changes["cancel"] = feature.but(status="cancelled")
        if other and not other.needs:
            changes["need"] = feature.but(needs=[other.id])
            if action == "remove" and not feature.attempts:
                return mission.after([], [feature.path])
    if feature:
        changes["reword"] = feature.but(description=mark, status="pending")
        changes["verify"] = feature.but(verify=[*feature.verify, mark], status="pending")
    return mission.after([changes[action]]) if action in changes else mission


def clone(side, taken, mission=BASE):
    for number, (action, name) in enumerate(taken):
        if mission.head.state != "merged":
            mission = step(mission, action, name, f"{side}{number}x")
    return mission


def merged(left, right):
    ours, theirs = clone("left", left), clone("right", right)
    return ours, theirs, reconcile.merge(BASE, ours, theirs, AT)


@settings(max_examples=400)
@given(steps, steps)
def test_a_merge_loses_nothing_and_invents_nothing_in_either_order(left, right):
    ours, theirs, both = merged(left, right)

    assert both == reconcile.merge(BASE, theirs, ours, AT)
    for side in ours, theirs:
        marks = [f"{clone}{n}x" for clone in ("left", "right") for n in range(6)]
        said = [mark for mark in marks if mark in side.model_dump_json()]
        assert [mark for mark in said if mark not in both.model_dump_json()] == []
        assert side.head.state != "merged" or both.head.state == "merged"
        for feature in side.features.values():
            assert all(a in both.features[feature.id].attempts for a in feature.attempts)
    for feature in both.features.values():
        versions = [side.features.get(feature.id) for side in (ours, theirs)]
        built = [(f.description, set(f.verify)) for f in versions if f and f.status == "done"]
        assert feature.status != "done" or any(
            feature.description == text and verify >= set(feature.verify) for text, verify in built
        )
        assert set(feature.needs) <= set(both.features)
    for item in both.items.values():
        versions = [side.items.get(item.id) for side in (ours, theirs)]
        ended = [i.severity for i in versions if i and i.status != "open"]
        assert item.status == "open" or item.severity in ended
    assert both.features
    chain_lengths(both)  # raises on a circle
    if both.head.state != "merged":
        standing = [
            {b.message for b in blockers(m, BRANCH) if b.code != "feature"} for m in (ours, theirs)
        ]
        assert standing[0] & standing[1] <= {b.message for b in blockers(both, BRANCH)}


@given(steps)
def test_a_change_in_one_clone_alone_is_taken_as_it_is(taken):
    changed = clone("left", taken)

    assert reconcile.merge(BASE, BASE, changed, AT) == changed
    assert reconcile.merge(BASE, changed, changed, AT) == changed


def conflicts(left, right):
    both = merged(left, right)[2]
    return both, [item.description for item in both.open_items() if item.kind == "conflict"]


def test_true_conflicts_are_named_and_the_safer_side_stands():
    both, named = conflicts([("land", "a")], [("reword", "a")])
    assert named == ["Two clones disagree on a: one changed it while the other built it"]
    assert both.features["a"].status == "pending"

    both, named = conflicts([("dismiss", "a")], [("restate", "a")])
    assert (len(named), both.items["i-a"].status) == (1, "open")

    both, named = conflicts([("judge", "a"), ("passes", "a")], [("judge", "b"), ("fails", "a")])
    assert (len(named), both.verdicts["v"].passed, both.tip.ran[0].passed) == (1, False, False)

    for left, right in [("need", "a"), ("need", "b")], [("need", "a"), ("remove", "b")]:
        both, named = conflicts([left], [right])
        assert (len(named), list(both.features)) == (1, ["a", "b"])

    assert conflicts([("land", "a"), ("dismiss", "a")], [("fail", "a"), ("dismiss", "a")])[1] == []
