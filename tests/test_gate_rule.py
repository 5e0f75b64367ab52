"""The gate never opens on a state that breaks an invariant."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from gitmission.model.mission import Branch, Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import (
    Feature,
    Head,
    Item,
    Judgement,
    Measured,
    Ran,
    Signature,
    Tip,
    Verdict,
)
from gitmission.rules.assertions import wording
from gitmission.rules.gate import blockers

KINDS = ["scrutiny", "user-testing"]
SEEN, RUN = Assertion(id="seen", text="Seen."), Assertion(id="run", text="Run.", run="try")


def passed(assertion):
    return {assertion.id: Judgement(status="passed", asked=wording(assertion), tree="t", at="1")}


def finished(milestones):
    """A mission that is done by every rule, with one feature for each entry of `milestones`."""
    by = Signature(author="A", at="2027-01-01T00:00:00.000Z")
    head = Head(
        id="m",
        title="",
        base="main",
        start="s",
        created=by,
        checks=["one", "two"],
        validators=KINDS,
        assertions=[SEEN, RUN],
    )
    own = {f"c{n}": f"f{n}" for n in range(len(milestones))}
    features = [
        Feature(
            id=name,
            description="x",
            milestone=stage,
            status="done",
            commits=[commit],
            position=0,
            fulfills=["seen", "run"],
        )
        for (commit, name), stage in zip(own.items(), milestones, strict=True)
    ]
    documents = [head, *features, Measured(assertions=passed(RUN))]
    documents.append(
        Tip(commit="tip", tree="t", ran=[Ran(command=c, exit_code=0) for c in head.checks])
    )
    for stage in sorted(set(milestones)):
        given_ = [f.commits[0] for f in features if f.milestone == stage]
        for kind in KINDS:
            name, judged = f"{kind}-{stage}", passed(SEEN) if kind == "user-testing" else {}
            documents += [
                Feature(
                    id=name, description="x", milestone=stage, kind=kind, status="done", position=1
                ),
                Verdict(
                    validator=name,
                    passed=True,
                    commit="tip",
                    tree="t",
                    reviewed=given_,
                    assertions=judged,
                ),
            ]
    return Mission(head=head).after(documents), Branch("tip", "t", own)


def item(**fields):
    return Item(id="i", kind="issue", description="x", milestone="a", raised="1", **fields)


def breaks(mission, branch):
    """Each way to break one invariant: files to write, files to remove, and the branch."""
    head, tip = mission.head, mission.tip
    for feature in mission.features.values():
        for status in "pending", "failed", *(() if feature.builds else ("cancelled",)):
            yield [feature.but(status=status)], [], branch
        if feature.builds:
            yield [], [], replace(branch, lost=frozenset([feature.id]))
            yield [], [], replace(branch, own=branch.own | {"late": feature.id})
        else:
            verdict = mission.verdicts[feature.id]
            yield [], [feature.path], branch
            yield [], [verdict.path], branch
            found = item(severity="blocking", feature=feature.id, status="fixed")
            yield [verdict.but(passed=False), found], [], branch
            if feature.kind == "scrutiny":
                yield [verdict.but(reviewed=verdict.reviewed[1:])], [], branch
    for severity in "blocking", "non_blocking":
        yield [item(severity=severity)], [], branch
    for bad in {"exit_code": 1}, {"timed_out": True}, {"command": "other"}:
        yield [tip.but(ran=[tip.ran[0], tip.ran[1].but(**bad)], deferred=["two"])], [], branch
    for bad in {"status": "failed"}, {"status": "blocked"}, {"tree": "old"}, {"asked": "old"}:
        yield [Measured(assertions={"run": passed(RUN)["run"].but(**bad)})], [], branch
        judged = {"seen": passed(SEEN)["seen"].but(**bad)}
        yield [v.but(assertions=judged) for v in mission.verdicts.values()], [], branch
    vouched = [v.but(assertions=v.assertions | passed(RUN)) for v in mission.verdicts.values()]
    yield vouched, [mission.measured.path], branch
    yield [head.but(assertions=[SEEN.model_copy(update={"text": "More."}), RUN])], [], branch
    yield [head.but(checks=[*head.checks, "new"])], [], branch
    yield [head.but(state="cancelled")], [], branch
    yield [tip.but(tree="old")], [], branch
    yield [], [tip.path], branch
    yield [], [], replace(branch, own=branch.own | {"by hand": None})
    yield [], [], replace(branch, tree="newer")
    yield [], [], replace(branch, leaks=(".env",))
    yield [v.but(tree="old") for v in mission.verdicts.values()], [], branch
    yield [], [], None


@given(
    st.lists(st.sampled_from("abc"), min_size=1, max_size=5),
    st.sampled_from(["running", "blocked", "complete"]),
)
def test_any_one_broken_invariant_shuts_the_gate(milestones, state):
    mission, branch = finished(milestones)
    mission = mission.after([mission.head.but(state=state)])
    assert blockers(mission, branch) == []
    for written, removed, moved in breaks(mission, branch):
        assert blockers(mission.after(written, removed), moved), (written, removed, moved)
