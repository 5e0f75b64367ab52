"""From a goal to a mission, and what a mission's agents are told."""

import json
import os
import pty
import signal
import subprocess

import jsonschema
import pytest
from harness import alive, feature, script, until

from gitmission.engine.briefing import Briefer
from gitmission.engine.prompts import Prompts
from gitmission.errors import BadInput
from gitmission.model.plan import Assertion
from gitmission.model.record import Item
from gitmission.ops import artifacts
from gitmission.ops.project import Project
from gitmission.ops.schema import schema
from gitmission.rules.artifacts import require_usable, shareable
from gitmission.rules.secrets import Mask
from gitmission.rules.triage import LooseEnds
from gitmission.rules.validation import Assignment

PLAN = {
    "id": "m",
    "title": "Greetings",
    "checks": [],
    "validators": [],
    "features": [feature("a", verify=["test -f a.txt"], fulfills=["A"]), feature("b", needs="a")],
    "assertions": [{"id": "A", "text": "It greets.", "run": "cat a.txt"}],
}
TOKEN = "ghp_" + "a1" * 15


def writes(**changes):
    return f"say '{json.dumps(PLAN | changes)}'"


def test_an_invalid_plan_goes_back_and_a_valid_one_keeps_the_settings_checks(repo):
    wrong = writes(features=[feature("a", needs=["nope"], fulfills=["A"])])
    repo.agent(planner=f"echo mine >README; if [ $N = 1 ]; then {wrong}; else {writes()}; fi")
    repo.settings(checks=["test -f README"])
    (repo.path / "goal.md").write_bytes("\ufeffGreet people.\r\nKindly.\r\n".encode())

    shown = repo.mission("plan", "goal.md", "--yes").stdout

    assert "Greet people.\nKindly." in repo.prompt("")
    assert "a needs the unknown feature 'nope'" in repo.prompt("", 2)
    for text in "└─ b  after a", "  cat a.txt", "At least 4 agent runs", "git mission run m":
        assert text in shown
    status = repo.status()
    assert (status["state"], status["checks"]) == ("planned", ["test -f README"])
    assert status["validators"] == ["scrutiny", "user-testing"]
    assert (repo.path / "README").read_text() == repo.git("show", "mission/m:README") + "\n"


def test_with_nobody_to_ask_the_plan_is_kept_and_is_as_strict_when_recorded_later(repo):
    repo.agent(planner=writes())
    repo.settings(checks=["test -f README"])
    repo.create()

    shown = repo.mission("plan", "-", stdin="Greet people.").stdout

    assert [mission["id"] for mission in repo.json("list")] == ["m"]
    status = repo.json("create", shown.split("git mission create ")[1].strip())
    assert (status["id"], status["checks"]) == ("m-2", ["test -f README"])


def test_a_planner_that_never_gets_it_right_ends_and_its_last_answer_is_kept(repo):
    repo.agent(planner="say 'title: Half a plan'")
    repo.settings(limits={"attempts": 2}, checks=["test -f README"])

    said = repo.mission("plan", "Greet", "people.", "--yes", code=1).stderr

    assert "'features' is missing" in said
    assert len(repo.calls("planner")) == 2
    (kept,) = repo.path.glob(".git/mission/plans/*")
    assert (str(kept) in said, kept.read_text()) == (True, "title: Half a plan\n")
    kept.write_text(json.dumps(PLAN))
    status = repo.json("create", kept)
    assert (status["checks"], len(status["validators"])) == (["test -f README"], 2)
    assert "Cannot read gaol.md" in repo.mission("plan", "gaol.md", code=2).stderr


def test_at_a_terminal_a_person_edits_replies_and_accepts(repo):
    repo.agent(planner=f"if [ $N = 1 ]; then {writes()}; else {writes(title='Second')}; fi")
    repo.settings()
    editor = script(repo.folder / "editor", '#!/bin/sh\necho "# by hand" >>"$1"\n')
    ours, theirs = pty.openpty()
    os.write(ours, b"what\ne\nr\nMake it shorter.\na\n")

    subprocess.run(
        ["git-mission", "plan", "Greet."],
        cwd=repo.path,
        env=repo.env | {"GIT_EDITOR": str(editor)},
        stdin=theirs,
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        check=True,
        timeout=120,
    )

    assert all(text in repo.prompt("", 2) for text in ("# by hand", "- Make it shorter."))
    assert repo.status()["title"] == "Second"
    for descriptor in ours, theirs:
        os.close(descriptor)


def test_artifacts_and_what_earlier_agents_learnt_are_laid_before_the_agents(repo):
    tip = "issues: [{severity: suggestion, description: Mind the cache.}]"
    repo.agent(
        f"cp -r .mission-handoff/artifacts $T/seen; build; echo '{tip}' >>$GIT_MISSION_HANDOFF"
    )
    repo.create("a", feature("b", needs=["a"]))
    picture = bytes(range(256))
    (repo.folder / "mock-up.png").write_bytes(picture)
    name = "api/$(spec) é.md"

    repo.mission("artifact", "put", "-", "--name", name, stdin=f"Use {TOKEN} here.\n")
    repo.mission("artifact", "put", "m", repo.folder / "mock-up.png")
    repo.mission("run")

    assert repo.mission("artifact", "get", name).stdout == "Use *** here.\n"
    assert [one["name"] for one in repo.json("artifact", "list")] == [name, "mock-up.png"]
    assert f".mission-handoff/artifacts/{name}" in repo.prompt("a")
    assert (repo.folder / "seen/mock-up.png").read_bytes() == picture
    assert all(learnt in repo.prompt("b") for learnt in ("- a: Did a.", "- Mind the cache."))
    assert repo.files() == ["README", "a.txt", "b.txt"]


@pytest.mark.parametrize(
    "name",
    ["", "../x", "/x", "a//b", "a\nD b", ".git/config", ".env", "SPEC.md", "spec.md/x", "api"],
)
def test_a_name_that_is_no_safe_path_is_refused(name):
    with pytest.raises(BadInput):
        require_usable(name, ["spec.md", "api/one.md"], Mask())


def test_content_keeps_its_bytes_unless_it_holds_a_secret_or_is_too_large():
    for data in b"", b"\xef\xbb\xbfa\r\n", b"caf\xe9", b"x" * 10 * 2**20:
        assert shareable("x", data, Mask()) == data
    assert shareable("x", f"a {TOKEN}".encode("utf-16"), Mask()).decode("utf-16") == "a ***"
    for data in b"x" * (10 * 2**20 + 1), b"\x89PNG\0 " + TOKEN.encode():
        with pytest.raises(BadInput):
            shareable("x", data, Mask())


def test_the_schemas_take_what_we_take_and_mark_an_unknown_key():
    good = {
        "plan": PLAN | {"id": 1.1, "checks": "true"},
        "settings": {"copy": ".env", "roles": {"worker": "codex"}, "limits": {"timeout": "5m"}},
        "handoff": {"outcome": "success", "summary": "Done.", "left_undone": "A part."},
    }
    for kind, document in good.items():
        jsonschema.validate(document, schema(kind))
        with pytest.raises(jsonschema.ValidationError, match="typo"):
            jsonschema.validate(document | {"typo": 1}, schema(kind))


def test_no_prompt_grows_with_the_mission(repo, monkeypatch):
    repo.create()
    monkeypatch.setattr(os, "environ", repo.env)
    project = Project(repo.path)
    artifacts.put(project, "m", "spec.md", b"x" * 500_000)
    small, tip = project.record.load("m"), repo.git("rev-parse", "HEAD")
    briefer, first = Briefer(project.repo, project.record, Prompts(repo.path)), small.features["a"]

    def sizes(number):
        text, names = "word " * 100, [f"f{n:04}" for n in range(number)]
        asserted = [Assertion(id=name, text=text) for name in names]
        done = {"status": "done", "summary": text, "description": text}
        said = {"kind": "issue", "severity": "non_blocking", "milestone": "main", "raised": ""}
        items = [Item(id=name, description=text, **said) for name in names]
        built = [first.but(id=name, fulfills=[name], **done) for name in names]
        mission = small.after([small.head.but(assertions=asserted, goal=text * number), *built])
        mission = mission.after([*items, *(i.but(id=f"{i.id}b", fix="a") for i in items)])
        given = Assignment(tip, tip, names, asserted)
        jobs = [
            briefer.worker(mission, first.but(fulfills=names), tip),
            briefer.validator(mission, first.but(kind="scrutiny"), given),
            briefer.validator(mission, first.but(kind="user-testing"), given),
            briefer.triage(mission, LooseEnds("main", items[:100], []), tip),
        ]
        assert all(name in jobs[2]["files"]["assertions.md"] for name in names)
        return [len(job["prompt"]) for job in jobs]

    for hundred, thousand in zip(sizes(100), sizes(1000), strict=True):
        assert thousand < min(hundred + 200, 100_000)


def test_an_interrupt_ends_the_planner_and_records_nothing(repo):
    repo.agent(planner="echo $$ >$T/pid; await never")
    repo.settings()
    process, pid = repo.start("plan", "Greet.", "--yes"), repo.folder / "pid"
    planner = int(until(lambda: pid.exists() and pid.read_text()))

    process.send_signal(signal.SIGINT)

    assert "Planning was stopped." in process.communicate()[0]
    assert (process.returncode, alive(planner), repo.json("list")) == (1, False, [])
