"""The planner sorts a milestone's loose ends, and can neither lose nor weaken anything."""

import json

import pytest
from harness import feature
from hypothesis import given
from hypothesis import strategies as st

from gitmission.model.job import AgentResult
from gitmission.model.mission import Mission
from gitmission.model.record import Attempt, Feature, Head, Item, Signature
from gitmission.rules import schedule, triage

NOISY = """echo x >$F.txt
case $F in a) say 'outcome: success' 'summary: Did a.' 'left_undone: [Undone part]' 'issues:' \
  '- {severity: non_blocking, description: Typo one}' \
  '- {severity: non_blocking, description: Typo two}' \
  '- {severity: non_blocking, description: Mistaken}';; *) ok;; esac"""
# The id of the item that says $1, as the prompt shows it.
ID = """id() { grep -B2 "^    $1" "$T/prompts/.1" | sed -n 's/^## \\([^,]*\\),.*/\\1/p'; }\n"""


def items(repo):
    return {item["description"]: item for item in repo.json("items", "--all")}


def test_items_are_grouped_into_a_fix_and_only_an_issue_is_dismissed(repo):
    repo.agent(
        NOISY,
        planner=ID
        + """say "fixes: [{items: [$(id 'Typo one'), $(id 'Typo two')], description: Spell.}]" \
        "dismissals: [{item: $(id Mistaken), reason: Tried it.}, {item: $(id Undone), reason: No}]"
        """,
    )
    repo.create("a", validators=["scrutiny"])

    repo.mission("run", code=1)

    found = items(repo)
    assert {text: item["status"] for text, item in found.items()} == {
        "Typo one": "fixed",
        "Typo two": "fixed",
        "Mistaken": "dismissed",
        "Undone part": "open",
    }
    by = found["Mistaken"]["dismissal"]
    assert (by["author"], by["reason"], by["agent"]) == ("planner (bot)", "Tried it.", True)
    assert "Tried it" in repo.mission("report").stdout
    told = repo.prompt(found["Typo one"]["fix"])
    assert all(text in told for text in ("Spell.", "Typo one", "Typo two"))
    roles = [line.split()[0] for line in (repo.folder / "calls").read_text().splitlines()]
    assert roles == ["worker", "scrutiny", "planner", "worker", "scrutiny"]


@pytest.mark.parametrize("planner", ["build; git add -A; git commit -qm Mine", "exit 3"])
def test_an_agent_that_knows_nothing_of_triage_is_asked_once_and_changes_nothing(repo, planner):
    repo.agent(NOISY, planner=planner)
    repo.create("a")

    repo.mission("run", code=1)
    repo.mission("run", code=1)

    assert len(repo.calls("planner")) == 1
    assert [item["status"] for item in items(repo).values()] == ["open"] * 4
    assert repo.files() == ["README", "a.txt"]


def test_a_failed_feature_is_split_and_must_still_pass_its_own_commands(repo):
    answer = "splits: [{feature: a, steps: [Lay the ground.], rest: Build on it.}]"
    repo.agent("case $F in a-step*) touch ground;; esac; build", planner=f"say '{answer}'")
    repo.settings(limits={"attempts": 1})
    repo.create(feature("a", verify=["cat ground"]), feature("b", needs=None))

    repo.mission("run")

    first, step, again, last = repo.calls()
    assert (first, step[:8], again, last) == ("a", "a-step-1", "a", "b")
    assert "cat: ground: No such file" in repo.prompt("")
    assert all(text in repo.prompt("a", 2) for text in ("Build a.", "Build on it.", "cat ground"))


def test_splitting_ends_at_the_limit_of_rounds(repo):
    repo.agent(planner="say 'splits: [{feature: a, steps: [More.], rest: Again.}]'")
    repo.settings(limits={"attempts": 1, "rounds": 2})
    repo.create(feature("a", verify=["false"]))

    repo.mission("run", code=1)

    assert (len(repo.calls("planner")), repo.features()["a"]) == (1, "failed")


def test_the_spend_of_triage_counts_towards_usage_and_the_budget(repo):
    answer = """say "fixes: [{items: $(id Undone), description: Do it.}]" 'cost_usd: 2.5'"""
    repo.agent(NOISY, planner=ID + answer)
    repo.create("a")

    status = repo.json("run", "--budget-usd", "2", code=3)

    assert (status["usage"]["cost_usd"], repo.calls()) == (2.5, ["a"])
    index = repo.path / ".git/mission/tasks/index.jsonl"
    (planned,) = repo.json("task", "list", "--agent", "triage")
    died = planned | {"task_id": "t-died", "status": "running"}
    index.write_text(f"{index.read_text()}\n{json.dumps(died)}")
    for _ in range(2):  # what a killed runner left uncounted is counted, once
        assert repo.json("run", "--budget-usd", "2", code=3)["usage"]["cost_usd"] == 5


AT = "2027-01-04T09:00:00.000Z"
KINDS = ["issue", "undone", "flaky", "protected", "no_change", "review"]
ITEMS = st.sampled_from([f"i{n}" for n in range(7)])
ANSWERS = st.fixed_dictionaries(
    {
        "fixes": st.lists(st.builds(dict, items=st.lists(ITEMS), description=st.just("Fix."))),
        "dismissals": st.lists(st.builds(dict, item=ITEMS, reason=st.just("No."))),
        "splits": st.lists(
            st.builds(
                dict, feature=st.sampled_from("abcz"), steps=st.just("Step."), rest=st.just("Rest.")
            )
        ),
    }
)


@given(
    st.lists(
        st.tuples(st.sampled_from(KINDS), st.sampled_from(["blocking", "non_blocking"])), max_size=6
    ),
    ANSWERS,
)
def test_no_answer_ends_what_needs_a_person_or_takes_from_a_feature(said, answer):
    tried = Attempt(task="t-1", agent="bot", result="failed", started=AT, ended=AT)
    by = Signature(author="Test", at=AT)
    head = Head(id="m", title="", base="main", start="", created=by, checks=[], validators=[])
    common = {"description": "Text.", "milestone": "main"}
    before = Mission(head=head).after(
        [
            Feature(id="a", position=0, status="done", **common),
            Feature(id="b", position=1, status="failed", verify=["x"], attempts=[tried], **common),
            Feature(id="c", position=2, **common),
            *(
                Item(id=f"i{n}", kind=kind, severity=severity, raised=AT, **common)
                for n, (kind, severity) in enumerate(said)
            ),
        ]
    )
    result = AgentResult(
        task="t-2", agent="bot", base="", started=AT, ended=AT, answer=json.dumps(answer)
    )
    (ends,) = triage.due(before, 5)

    after = before.after(triage.settle(before, ends, result, False, AT).documents)

    for item in after.items.values():
        if item.status != "open":
            assert (item.kind, item.severity) == ("issue", "non_blocking")
        if item.fix:
            assert item.kind in ("issue", "undone", "flaky")
    assert [after.features[name] for name in "ac"] == [before.features[name] for name in "ac"]
    assert after.features["b"].verify == ["x"]
    assert not list(triage.due(after, 5))
    if after.features["b"].status == "pending":
        ready = [f.id for f in schedule.ready(after, (), schedule.chain_lengths(after))]
        assert [name[:8] for name in ready if not name.startswith("fix")] == ["b-step-1"]
