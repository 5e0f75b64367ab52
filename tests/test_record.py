"""The record: readable, atomic, versioned, and honest about damage."""

from harness import ROOT, Checkout, feature
from hypothesis import example, given
from hypothesis import strategies as st

from gitmission.model import yamlio

TEXT = st.text(st.characters(codec="utf-8")) | st.text(" \n\t\r:#-'\"|>\x85\u2028\ufeffa0.~")


@given(TEXT)
@example("null")
@example("{")
@example(" leading\n\ntrailing \n\n")
def test_any_text_survives_the_record(text):
    tree = {"value": text, "list": [text], "keys": {f"k{text}"[:100]: "v"}}
    assert yamlio.load(yamlio.dump(tree)) == tree


def test_an_event_is_one_readable_commit_of_the_files_it_changes(repo):
    repo.create(feature("a", description="Two\nlines."), "b")
    repo.mission("cancel", "a", "--reason", "Not needed.")

    subjects = repo.git("log", "--format=%s", "missions").split("\n")
    assert subjects == ["m: cancel a", "m: create with 2 features"]
    assert repo.git("diff", "--name-only", "missions~", "missions") == "m/features/a.yaml"
    assert repo.git("show", "missions:format.yaml") == "version: 1"
    stored = repo.git("show", "missions:m/features/a.yaml")
    assert stored.startswith("id: a\nstatus: cancelled\ndescription: |-\n  Two\n  lines.\n")
    repo.git("merge-base", "main", "missions", code=1)


def by_hand(repo, files):
    """Commit on the record with plain git and no hooks."""
    git = ["-c", "core.hooksPath=/dev/null", "-C", repo.folder / "edit"]
    repo.git("worktree", "add", "-q", repo.folder / "edit", "missions")
    for name, change in files.items():
        path = repo.folder / "edit" / name
        path.write_text(change(path.read_text()))
    repo.git(*git, "commit", "-qam", "Edit by hand", env={"GIT_MISSION_WRITING": "1"})
    repo.git("worktree", "remove", repo.folder / "edit")


def test_a_record_of_the_first_format_opens_whole_and_can_be_changed(machine):
    fixture, repo = ROOT / "tests/fixtures/format-1", Checkout(machine, machine.folder / "repo")
    repo.path.mkdir()
    repo.git("init", "-q", "-b", "missions")
    repo.git("--work-tree", fixture / "record", "add", "-A")
    repo.git("commit", "-qm", "The record")
    repo.git("fast-import", "--quiet", stdin=(fixture / "code.fast-export").read_text())
    repo.git("switch", "-qf", "main")

    assert {m["id"]: (m["state"], m["done"]) for m in repo.json("list")} == {
        "done": ("merged", 4),
        "open": ("paused", 3),
        "given-up": ("cancelled", 1),
        "forced": ("merged", 2),
        "slipped": ("merged", 2),
    }
    said = {
        "done": ["It follows later.", "No user has such files.", "grep -x 2", ".env", "$1.05"],
        "open": ["They clash.", "It buffers.", "Not needed.", "is flaky", "timed out"],
        "forced": ["The demo is today."],
    }
    for name, texts in said.items():
        report = repo.mission("report", name).stdout.replace("\\", "")
        assert [text for text in texts if text not in report] == []
    artifact = repo.mission("artifact", "get", "done", "notes/design.md").stdout
    assert artifact == "Rows end in CRLF.\n"
    blockers = repo.json("retry", "open/right")["blockers"]
    assert "right has not landed" in [blocker["message"] for blocker in blockers]


def test_a_newer_format_is_refused(repo):
    repo.create("a")
    by_hand(repo, {"format.yaml": lambda _: "version: 99\n"})
    for command in "status", "run":
        assert "Upgrade git mission" in repo.mission(command, code=1).stderr


def test_the_record_can_have_another_name(repo):
    repo.git("branch", "missions")
    assert "mission.branch" in repo.mission("list", code=1).stderr
    repo.git("config", "mission.branch", "plans")
    repo.create("a")
    assert "m/mission.yaml" in repo.files("plans")
    assert repo.git("rev-parse", "missions") == repo.git("rev-parse", "main")


def test_a_damaged_mission_names_its_file_and_last_good_commit_and_spoils_no_other(repo):
    repo.create("a", feature("b", needs=["a"]))
    good = repo.git("rev-parse", "--short=12", "missions")
    repo.create("a", id="other")
    by_hand(repo, {"m/features/a.yaml": lambda text: text.replace("needs: []", "needs: [b]")})
    assert "circular" in repo.mission("status", "m", code=1).stderr
    by_hand(repo, {"m/features/b.yaml": lambda text: f"<<<<<<< ours\n{text}"})

    said = repo.mission("run", "m", code=1).stderr

    assert "m/features/b.yaml is damaged" in said
    assert f"The last good commit is {good}" in said
    assert [m["state"] for m in repo.json("list")] == ["damaged", "planned"]
    repo.mission("run", "other")
    repo.mission("doctor", "--fix")
    assert repo.git("diff", good, "missions", "--", "m") == ""
    assert repo.features("m") == {"a": "pending", "b": "pending"}
