"""The owner changes their mind: pausing, editing, taking over and reverting."""

import json
import signal
from pathlib import Path

import pytest
from harness import Checkout, alive, feature, script, until
from hypothesis import given
from hypothesis import strategies as st

from gitmission.errors import MissionError
from gitmission.model.mission import Mission
from gitmission.model.plan import Plan
from gitmission.model.record import Item, Signature
from gitmission.model.settings import Settings
from gitmission.rules import editing
from gitmission.rules import plan as plans

WAITS = (
    'echo half >>"half-$F"; echo $$ >"$T/$F.new"; mv "$T/$F.new" "$T/$F.pid"; await "go-$F"; build'
)


def began(repo, name):
    """The process id of the feature's agent, once it is waiting."""
    file = repo.folder / f"{name}.pid"
    until(file.exists, f"the agent of {name}")
    pid = int(file.read_text())
    file.unlink()
    return pid


def go(repo, *names):
    for name in names:
        (repo.folder / f"go-{name}").touch()


def plan(*features, **more):
    return json.dumps({"title": "A mission", "validators": [], "features": features} | more)


def test_a_pause_lets_attempts_land_and_resume_goes_on_as_before(repo):
    repo.agent(WAITS)
    repo.settings(notify=f"cat >>{repo.folder}/told")
    repo.create("a", "b", "c")
    run = repo.start("run", "-j", "1")
    began(repo, "a")

    repo.mission("pause")
    repo.mission("resume")  # the same runner carries on
    go(repo, "a")
    began(repo, "b")
    repo.mission("pause")
    go(repo, "b", "c")

    assert run.wait(60) == 3
    assert repo.features() == {"a": "done", "b": "done", "c": "pending"}
    assert repo.json("resume")["state"] == "complete"
    assert [t["options"] for t in repo.json("task", "list") if "options" in t] == [{"jobs": 1}] * 2
    told = (repo.folder / "told").read_text().splitlines()
    assert [json.loads(line)["event"] for line in told] == ["paused", "finished"]


def test_every_way_of_stopping_at_once_keeps_the_work_and_costs_no_attempt(repo):
    repo.agent(WAITS)
    repo.create("a")
    for stop in [
        lambda _: repo.mission("pause", "--now"),
        lambda run: run.send_signal(signal.SIGINT),
        lambda run: (run.stdout.close(), run.send_signal(signal.SIGHUP)),
        lambda _: repo.mission("task", "kill", repo.status()["run"]["task"]),
    ]:
        run = repo.start("run")
        agent = began(repo, "a")
        stop(run)
        assert run.wait(60) == 3 or run.stdout.closed
        shown = repo.mission("status")
        assert not alive(agent) and "paused" in shown.stdout
        assert ("While you were away" in shown.stderr) == run.stdout.closed
    go(repo, "a")

    assert {task["status"] for task in repo.json("task", "list")} == {"killed"}
    assert repo.json("run")["features"][0]["attempts"] == 1
    assert repo.git("show", "mission/m:half-a").split() == ["half"] * 5


def test_a_running_mission_takes_up_an_edit_a_note_a_cancel_and_a_kill(repo):
    repo.agent(WAITS)
    repo.create("a", "b", "c", "d")
    run = repo.start("run")
    agents = [began(repo, name) for name in "abcd"]
    changed = feature("a", verify=["test -f a.txt"]) | {"description": "Build it blue."}

    shown = repo.mission("edit", "--file", "-", stdin=plan(changed, *map(feature, "bde"))).stdout
    repo.mission("retry", "b", "--note", "Mind the gap.")
    repo.mission("task", "kill", repo.json("show", "d")["activity"]["task"])

    until(lambda: not any(map(alive, agents)))
    for change in (
        "change the description, verify of a",
        "remove the feature c",
        "add the feature e",
    ):
        assert change in shown
    go(repo, *"abe")
    assert run.wait(60) == 1
    assert "Build it blue." in repo.prompt("a") and "Mind the gap." in repo.prompt("b")
    assert repo.features() == dict.fromkeys("abe", "done") | {"c": "cancelled", "d": "failed"}


def test_the_checks_of_a_cancelled_feature_are_not_waited_for(repo):
    at = repo.folder / "a"
    repo.create(feature("a", verify=[f"echo $$ >{at}.new; mv {at}.new {at}.pid; sleep 600"]))
    run = repo.start("run")
    check = began(repo, "a")

    repo.mission("cancel", "a")

    assert run.wait(60) == 0 and not alive(check)


def test_a_requirement_changed_in_the_editor_is_no_longer_met(repo):
    repo.agent('grep -o "Build a.*" "$T/prompts/$F.$N" | head -1 >a.txt; ok')
    assertion = {"id": "A", "text": "It is there.", "run": "test -f a.txt"}
    repo.create(feature("a", fulfills=["A"]), assertions=[assertion])
    repo.mission("run")

    def edit(sed, *args, **how):
        editor = script(repo.folder / "ed", f"#!/bin/sh\nsed '{sed}' \"$1\" >$1~ && mv $1~ $1\n")
        return repo.mission("edit", *args, env={"GIT_EDITOR": str(editor)}, **how)

    assert "unchanged" in edit("").stdout
    refused = edit("s/needs: .*/needs: [typo]/", code=2).stderr
    assert "typo" in Path(refused.split()[-1]).read_text()
    edit("s/Build a./Build a well./", "--dry-run")
    assert repo.status()["state"] == "complete"
    edit("s/test -f a.txt/grep well a.txt/")
    assert [a["status"] for a in repo.status()["assertions"]] == ["pending"]
    attempts = repo.git("rev-parse", "mission-work/m/a")
    assert "built again" in edit("s/Build a./Build a well./").stdout
    assert repo.git("rev-parse", "refs/mission-kept/mission-work/m/a") == attempts
    assert (repo.status()["state"], repo.features()) == ("blocked", {"a": "pending"})
    repo.mission("run")
    assert "well" in repo.git("show", "mission/m:a.txt")
    refused = repo.mission("edit", "--file", "-", stdin=plan(feature("b")), code=1)
    assert "git mission revert m/a" in refused.stderr


def test_an_old_file_undoes_no_edit_but_its_own(repo):
    repo.create("a")
    a, b, c = map(feature, "abc")

    def edit(name, *features, options=(), code=0):
        repo.write({name: plan(*features)})
        return repo.mission("edit", "--file", name, *options, code=code).stderr

    edit("mine", a, b)
    edit("mine", a, c)
    assert "undo an earlier edit of the feature c" in edit("old", a | {"agent": "x"}, code=1)
    edit("theirs", a | {"verify": ["true"]}, c)
    assert "undo an earlier edit of the feature a." in edit("mine", a, c, b, code=1)
    edit("mine", a | {"verify": ["true"]})
    edit("old", a, c, options=["--overwrite"])
    assert repo.features() == {"a": "pending", "c": "pending"}


PERSON = Signature(author="Test", at="2027-01-01T00:00:00.000Z")
AGENT = PERSON.but(agent=True)
BEFORE = {
    "id": "m",
    "title": "T",
    "checks": ["check"],
    "features": [feature("a", verify=["v"], fulfills=["A"]), feature("b")],
    "assertions": [{"id": "A", "text": "Holds.", "run": "r"}],
}


def started():
    documents = plans.creation(Plan(**BEFORE), Settings(), "main", "0", PERSON).documents
    return Mission(head=documents[0]).after([*documents, documents[0].but(state="blocked")])


def edited(mission, by, **changes):
    event, _ = editing.edit(mission, Plan(**BEFORE | changes), Settings(), by)
    return mission.after(event.documents, event.files) if event else mission


@pytest.mark.parametrize(
    "changes",
    [
        {"assertions": [{"id": "A", "text": "Holds.", "run": "true"}]},
        {"assertions": [], "features": [feature("a", verify=["v"]), feature("b")]},
        {"features": BEFORE["features"][:1]},
        {"features": [feature("a", fulfills=["A"]), feature("b")]},
    ],
)
def test_only_a_person_can_take_from_a_plan(changes):
    assert edited(started(), PERSON, **changes) != started()
    with pytest.raises(MissionError, match="Only a person"):
        edited(started(), AGENT, **changes)


def test_an_agents_edit_adds_and_a_persons_closes_what_has_lapsed():
    about = {"severity": "blocking", "description": "Red.", "milestone": "main", "raised": ""}
    mission = started().after([Item(id="i", kind="check", command="check", **about)])

    added = edited(mission, AGENT, checks=["more"], validators=[])
    dropped = edited(mission, PERSON, checks=[], features=BEFORE["features"][:1])

    assert (added.head.checks, added.open_items()) == (["check", "more"], mission.open_items())
    assert added.head.validators == mission.head.validators
    assert dropped.items["i"].dismissal.author == "Test"
    assert [f.id for f in editing.plan_of(dropped).features] == ["a"]
    assert edited(dropped, PERSON).features["b"].status == "pending"


@given(
    st.lists(
        st.tuples(
            st.sampled_from("abcd"),
            st.sampled_from(["Build a.", "Build b."]),
            st.lists(st.sampled_from("vw"), unique=True),
        ),
        min_size=1,
        unique_by=lambda spec: spec[0],
    )
)
def test_after_any_edit_only_what_was_met_is_done_and_repeating_it_changes_nothing(specs):
    before = started()
    before = before.after([f.but(status="done") for f in before.features.values()])
    features = [feature(name, description=text, verify=verify) for name, text, verify in specs]

    after = edited(before, PERSON, features=features, assertions=[])

    for name, text, verify in specs:
        old = before.features.get(name)
        met = bool(old and old.description == text and set(verify) <= set(old.verify))
        assert after.features[name].status == ("done" if met else "pending")
    assert editing.plan_of(after).features == Plan(title="T", features=features).features
    assert editing.edit(after, editing.plan_of(after), Settings(), PERSON) == (None, [])


def test_a_missions_agent_can_neither_steer_it_nor_start_or_stop_tasks(repo):
    repo.create("a")
    for command in "pause", "resume", "edit", "take a", "revert a", "task run x", "task kill t":
        refused = repo.mission(*command.split(), env={"GIT_MISSION_ROLE": "worker"}, code=1)
        assert "own agents" in refused.stderr


def test_a_person_takes_over_from_an_agent_and_meets_the_same_checks(repo):
    repo.agent(WAITS)
    repo.create(feature("a", verify=["grep mine a.txt || { echo not mine; false; }"]), "b", "c")
    assert "git mission take m/a" in repo.mission("handoff", "a", "-m", "x", code=1).stderr
    run = repo.start("run", "-j", "2")
    agent, _ = began(repo, "a"), began(repo, "b")

    desk = Checkout(repo.machine, Path(repo.mission("take", "a").stdout.strip()))

    assert not alive(agent) and (desk.path / "half-a").exists()
    desk.write({"a.txt": "wrong\n"})
    assert "not mine" in desk.mission("handoff", "a", "-m", "Did it.", code=1).stderr
    go(repo, "b", "c")
    assert run.wait(60) == 1
    desk.write({"a.txt": "mine\n"})
    repo.mission("clean")
    assert repo.mission("take", "a").stdout.strip() == str(desk.path)
    desk.write({"said.yaml": "outcome: success\nsummary: By hand.\n"})
    desk.mission("handoff", "a", "--file", "said.yaml")
    assert "said.yaml" not in repo.git("ls-tree", "mission/m")
    assert repo.git("show", "mission/m:a.txt") == "mine"
    assert repo.json("run")["state"] == "complete"
    assert repo.calls().count("a") == 1


def test_a_feature_that_is_given_back_keeps_what_the_person_built(repo):
    repo.create("a")
    Path(repo.json("take", "a")["path"], "mine.txt").write_text("x")

    repo.mission("retry", "a")
    repo.mission("run")

    assert {"mine.txt", "a.txt"} <= set(repo.files())


def test_clean_puts_away_what_was_taken_of_a_cancelled_mission(repo):
    repo.create("a", feature("b", needs=["a"]))
    desk = Path(repo.json("take", "b")["path"])
    (desk / "mine.txt").write_text("x")
    assert "handoff" not in str(repo.status()["blockers"]), "it cannot be handed in before a"
    repo.mission("cancel", "m")

    repo.mission("clean")

    assert not desk.exists() and repo.git("log", "--all", "--", "mine.txt")


def test_a_revert_undoes_one_feature_names_its_dependants_and_shuts_the_gate(repo):
    repo.agent("case $F in c) echo c >b.txt; ok;; *) build;; esac")
    repo.create(
        "a", feature("b", needs=["a"]), feature("c", needs=["b"]), checks=["test -f README"]
    )
    repo.mission("run")
    assert "git mission revert m/c" in repo.mission("revert", "b", code=1).stderr

    shown = repo.mission("revert", "a", "--reason", "Too slow.").stdout

    assert "b (done), c (done)" in shown and "a was reverted by Test" in shown
    assert repo.files() == ["README", "b.txt"]
    assert [b["code"] for b in repo.status()["blockers"]] == ["item", "feature"]
    told = repo.mission("report").stdout
    assert "Reverted by Test" in told and "of no feature" not in told
    repo.mission("revert", "a", code=1)
    repo.mission("retry", "a")
    repo.mission("run")
    assert "Too slow." in repo.prompt("a", 2) and "a.txt" in repo.files()
    stricter = plan(*map(feature, "abc"), checks=["test -f a.txt"])
    repo.mission("edit", "--file", "-", stdin=stricter)
    assert "`test -f a.txt` exited with 1" in repo.mission("revert", "a").stdout
    assert repo.json("retry", "a")["next"] == "git mission run m"
    assert repo.json("run")["state"] == "complete"


def test_a_persons_conflict_is_theirs_to_merge_and_what_they_merge_is_not_their_change(repo):
    repo.agent("echo b >README; mkdir .github; echo b >.github/b; ok")
    repo.create("a", "b")
    desk = Checkout(repo.machine, Path(repo.json("take", "a")["path"]))
    repo.mission("run", code=1)
    desk.write({"README": "a\n"})

    assert "git merge mission/m" in repo.mission("handoff", "a", "-m", "Mine.", code=1).stderr

    desk.git("merge", "mission/m", code=1)
    desk.write({"README": "a and b\n"})
    repo.mission("handoff", "a", "-m", "Mine.")
    assert repo.git("show", "mission/m:README") == "a and b"
    assert [item["feature"] for item in repo.json("items")] == ["b"]
