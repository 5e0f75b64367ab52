"""Missions in the Factory format come in, run, and go out again."""

import codecs
import json

import pytest
from harness import ROOT
from hypothesis import example, given
from hypothesis import strategies as st

from gitmission.model.document import parse
from gitmission.model.mission import Mission
from gitmission.model.plan import Plan
from gitmission.model.record import Signature
from gitmission.model.settings import Settings
from gitmission.rules import plan as plans
from gitmission.rules.factory import contract, exporting, importing, steps
from gitmission.rules.factory.source import Source, decoded

SAMPLES = ROOT.parent / "shared/factory-samples"
CONTRACT = """# Contract

## Area: Export

### VAL-CSV-001: Quotes survive
Acceptance: a round trip changes nothing.
Validator: `test -f writer.txt`

---
### VAL-CSV-002: It opens in a spreadsheet
Validator: open it and look
#### Notes
```sh
### VAL-NOT-ONE: in a code block
```

## Rules
No assertion.

### VAL-OLD-001: It exports XML
### VAL-LOOSE-001: Nobody was given this
"""
FEATURES = [
    {
        "id": "endpoint",
        "description": "Serve it.",
        "preconditions": ["writer", "xml"],
        "expectedBehavior": ["It answers 200."],
        "verificationSteps": ["test -f endpoint.txt", "touch the screen and look"],
        "fulfills": ["val-csv-002", "VAL-GONE-001"],
        "status": "in_progress",
    },
    {"id": "xml", "description": "Export XML.", "status": "cancelled", "fulfills": "VAL-OLD-001"},
    {"id": "the docs", "description": "Write docs.", "preconditions": ["It works"], "owner": "x"},
    {
        "id": "check",
        "description": "Look.",
        "skillName": "scrutiny-validator",
        "status": "completed",
    },
    {
        "id": "writer",
        "description": "Write rows.",
        "status": "Completed",
        "verificationSteps": ["test -f writer.txt"],
        "fulfills": ["VAL-CSV-001"],
    },
]


def read(features=FEATURES, text=CONTRACT):
    source = parse(Source, json.dumps({"features": features}).encode(), "features.json", "")
    return importing.read(source, text, "# Mission: CSV export\n\nRows go out.\n", "folder")


def test_what_is_there_is_taken_and_the_rest_is_named():
    found = read()

    plan, specs = found.plan, {spec.id: spec for spec in found.plan.features}
    assert (plan.id, plan.title, plan.goal) == ("csv-export", "CSV export", "Rows go out.")
    assert [(f.id, f.needs, f.fulfills) for f in plan.features] == [
        ("writer", None, ["VAL-CSV-001", "VAL-LOOSE-001"]),
        ("endpoint", ["writer"], ["VAL-CSV-002"]),
        ("xml", None, []),
        ("the-docs", None, []),
    ]
    assert specs["endpoint"].verify == ["test -f endpoint.txt"]
    assert "- It answers 200.\n\nTo verify:\n- touch the screen" in specs["endpoint"].description
    assert [a.run for a in plan.assertions] == ["test -f writer.txt", None, None]
    assert plan.assertions[1].text.endswith("in a code block\n```")
    named = {note.rpartition(": ")[2] for note in found.notes}
    assert named >= {"check", "the docs to the-docs", "owner", "VAL-OLD-001", "VAL-GONE-001"}


def test_a_contract_reads_the_same_however_it_was_saved():
    for data in [
        codecs.BOM_UTF8 + CONTRACT.replace("\n", "\r\n").encode(),
        CONTRACT.replace("\n", "\x1b[0m\n\x1b[1m").encode(),
        CONTRACT.replace("\n", "  \r").encode("utf-16"),
    ]:
        assert contract.read(decoded(data, "contract")) == contract.read(CONTRACT)
    for heading in "## VAL-1 - Title", "### **VAL-1:** Title", "- [ ] **VAL-1**: Title":
        assert contract.read(f"```\n{heading}\n") == [("VAL-1", "Title", None)]


@pytest.mark.parametrize(
    ("step", "runs"),
    [
        ("cargo test -p core -- state_machine --test-threads=1", True),
        ("CI=1 npm run test && ./scripts/lint.sh", True),
        ("pytest -k 'rows and not slow'", True),
        ("cd web && go test ./...", True),
        ("make test", True),
        ("make sure it works", False),
        ("go to the page", False),
        ("cargo test passes", False),
        ("npm test (expect 3 failures)", False),
        ("curl localhost/<id> -> 200", False),
        ("`pytest` and `ruff`", False),
        ("pytest -q\nrm -r build", False),
        ("npm run dev", False),
        ("git log mentions rows everywhere", False),
        ("Manual: app list", False),
        ("rm old files", False),
    ],
)
def test_prose_is_never_taken_for_a_command(step, runs):
    assert steps.command(step) == (step if runs else None)


PIECES = [
    "### ",
    "VAL-1",
    "a",
    "A",
    ": ",
    "\n",
    "\r",
    "```",
    "`",
    "**",
    "---",
    " ",
    "Validator:",
    "é",
    ".",
]
texts = st.lists(st.sampled_from([*PIECES, "pytest", "\x0c", "#"]), max_size=14).map("".join)
names = st.sampled_from(["a", "A", "b", "VAL-1", "val-1", "a b", "", "x.lock", "."])
strays = st.fixed_dictionaries(
    {"description": texts.map("x{}".format)},
    optional={
        "id": names,
        "status": st.sampled_from(["completed", "cancelled", "odd"]),
        **dict.fromkeys(["preconditions", "fulfills"], st.lists(names, max_size=3)),
    },
)


@given(st.lists(strays, min_size=1, max_size=5), texts)
def test_whatever_the_files_hold_the_plan_is_sound(features, text):
    assert plans.problems(read(features, text).plan) == []


@given(texts.map("x{}".format), st.none() | texts.map("x{}".format), names.filter(str.isalpha))
@example("a\x85---\u2028b\x7f", None, "a")
@example("One\n### VAL-2: two\n```", "a\nb", "a")
def test_an_export_imports_again_to_the_same_plan(text, command, name):
    plan = Plan(
        id="m",
        title=text,
        goal=text,
        checks=["true"],
        validators=["user-testing"],
        features=[
            {"id": "z", "description": text, "needs": ["y"], "verify": command or []},
            {"id": "y", "description": text, "needs": [], "agent": "bot", "milestone": "two"},
            {"id": "x", "description": text, "fulfills": [name, "VAL-1"]},
        ],
        assertions=[{"id": n, "text": text, "run": command} for n in (name, "VAL-1")],
    )
    event = plans.creation(plan, Settings(), "main", "0", Signature(author="", at=""))
    files = exporting.files(Mission(head=event.documents[0]).after(event.documents), None, [])

    source = parse(Source, files["features.json"], "", "")
    rest = (decoded(files[name], "") for name in (exporting.CONTRACT, exporting.ABOUT))
    assert importing.read(source, *rest, "out").plan == plan


def test_an_entry_that_is_no_feature_spoils_no_other():
    listed = read([{"id": "a", "description": "A."}, "stray", 3], "")
    keyed = read({"a": {"description": "A."}}, "")

    assert listed.plan == keyed.plan
    assert listed.notes == ["Features left out for having no description: feature-2, feature-3"]


def test_the_feature_that_confirms_an_import_keeps_its_id_through_an_export():
    def recorded(found):
        event = plans.creation(found.plan, Settings(), "main", "0", Signature(author="", at=""))
        documents = importing.with_history(event, found.statuses).documents
        return Mission(head=documents[0]).after(documents)

    first = recorded(read())
    files = exporting.files(first, None, [])
    source = parse(Source, files["features.json"], "", "")

    assert list(recorded(importing.read(source, "", "", "out")).features) == list(first.features)


def test_an_import_is_offered_approved_and_measured_before_it_counts(repo):
    repo.settings(validators=[], triage=False)
    own, home = ".factory/missions/1", repo.folder / "elsewhere/.factory/missions"
    repo.write(
        {
            f"{own}/features.json": "\ufeff" + json.dumps({"features": FEATURES}),
            f"{own}/validation-contract.md": CONTRACT,
            f"{own}/validation-state.json": '{"assertions": {"VAL-CSV-001": {"status": "pass"}}}',
            f"{own}/mission.md": f"# CSV export\n\nSee {repo.machine.home}/notes.\n",
            f"{own}/handoffs/1.json": "{}",
        }
    )
    (repo.path / own / "AGENTS.md").symlink_to(repo.machine.home / ".gitconfig")
    for name, place in ("ours", repo.path / "src"), ("theirs", repo.folder):
        state = json.dumps({"workingDirectory": str(place)})
        repo.write({home / name / "state.json": state, home / name / "features.json": "{\n  ["})

    offered = repo.json("import", env={"FACTORY_HOME_OVERRIDE": str(home.parents[1])})
    assert [offer["title"] for offer in offered] == ["CSV export", "ours"]
    assert "features.json:" in repo.mission("import", home / "ours", code=2).stderr
    result = repo.json("import", own)

    assert "Files left out as links, too large or no text: AGENTS.md" in result["notes"]
    assert [a["status"] for a in result["assertions"]] == ["pending"] * 3
    assert "csv-export/imported/handoffs/1.json" in repo.files("missions")
    repo.git("grep", "-F", repo.machine.home, "missions", code=1)
    assert "imported as csv-export" in repo.mission("import").stdout
    assert "0 features landed" in repo.json("gate", code=1)["from_record"][0]
    assert "test -f endpoint.txt" in repo.mission("run", code=1).stderr

    repo.agent("[ $N = 1 ] || touch writer.txt; build")
    repo.mission("run", "--trust", "-j", "1")
    assert [name[:7] for name in repo.calls()].count("confirm") == 2
    assert "writer" not in repo.calls()
    assert "1 feature imported as done: writer" in repo.mission("report").stdout

    repo.mission("export", "../out")
    repo.mission("export", "../out", code=2)
    handoff = json.loads(next((repo.folder / "out/handoffs").glob("*__endpoint__*")).read_text())
    assert handoff["handoff"]["verification"]["commandsRun"][0]["exitCode"] == 0
    assert "--id" in repo.mission("import", "../out", code=1).stderr
    again = repo.json("import", "../out", "--id", "again")
    work = [(f["id"], f["status"]) for f in again["features"] if f["kind"] == "work"]
    assert work == [
        ("writer", "done"),
        ("endpoint", "done"),
        ("xml", "cancelled"),
        ("the-docs", "done"),
    ]
    assert again["blockers"]


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the samples are not beside the checkout")
@pytest.mark.parametrize(
    ("name", "planned", "asserted"), [("swell-34", 32, 53), ("swell-243", 213, 0)]
)
def test_real_missions_import(repo, name, planned, asserted):
    result = repo.json("import", SAMPLES / name)

    assert sum(row["kind"] == "work" for row in result["features"]) == planned
    assert len(result["assertions"]) == asserted
    commands = repo.mission("run", code=1).stderr.split("\n")[1:-2]
    assert commands
    assert all(line.startswith("  'cargo ") for line in commands)
