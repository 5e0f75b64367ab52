"""`merge` moves the base only to checked work, and leaves the user's own work alone."""

import gating
import pytest
from gating import LOOSE_END, sh, snapshot
from harness import script

OWN = "echo own >own; git add own; git commit -qm Own"
DIRTY = "echo staged >>README; git add README; echo edited >>README; echo new >untracked"
UNHOOKED = "export GIT_MISSION_WRITING=1"


@pytest.fixture
def complete(machine, tools):
    return gating.complete(machine, tools)


@pytest.fixture
def unfinished(machine, tools):
    return gating.unfinished(machine, tools)


def recorded(repo):
    return repo.git("show", "missions:m/mission.yaml").partition("\nmerge:")[2]


@pytest.mark.parametrize("first", [OWN, "git switch -qc side"])
def test_merging_keeps_the_users_branch_index_and_edits(first, complete):
    sh(complete, f"{first}\n{DIRTY}")
    before = snapshot(complete)

    done = complete.mission("merge")

    assert snapshot(complete) == before
    assert {"a.txt", "b.txt"} < set(complete.files("main"))
    assert ("test ! -e broken" in done.stderr) == (OWN in first)
    assert f"commit: {complete.git('rev-parse', 'main')}" in recorded(complete).replace("'", "")


def test_nothing_moves_while_the_users_work_or_a_hook_is_in_the_way(complete):
    sh(complete, "git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main")
    hook = complete.path / ".git/hooks/reference-transaction"
    script(hook, "#!/bin/sh\n[ ! -e ../refuse ] || ! grep -q heads/main\n")
    obstacles = [
        ("echo mine >>lines", "lines", "git checkout lines"),
        ("echo a.txt >>.git/info/exclude; echo mine >a.txt", "a.txt", "rm a.txt"),
        ("git merge --no-ff --no-commit side", "git merge is under way", "git merge --abort"),
        ("git rebase -x false @~ || :", "git rebase is under way", "git rebase --abort"),
        (f"{DIRTY}; touch ../refuse", "hook", "rm ../refuse"),
    ]
    for make, named, remove in obstacles:
        sh(complete, make)
        before = complete.git("for-each-ref"), snapshot(complete)
        assert named in complete.mission("merge", code=1).stderr
        assert (complete.git("for-each-ref"), snapshot(complete)) == before
        sh(complete, remove)

    assert complete.json("merge")["state"] == "merged"
    assert complete.git("rev-parse", "main") == complete.git("rev-parse", "mission/m")


def test_a_merge_that_is_killed_after_the_base_moved_is_recorded_and_not_repeated(complete):
    sh(complete, OWN)
    kill = '#!/bin/sh\nrm "$0"; kill -9 $(ps -o ppid= -p $PPID)\n'
    script(complete.path / ".git/hooks/post-merge", kill)

    assert complete.run("git-mission", "merge", code=None).returncode == -9

    assert not recorded(complete)
    merged = complete.git("rev-parse", "main")
    assert complete.json("merge")["state"] == "merged"
    assert complete.git("rev-parse", "main") == merged
    assert merged in recorded(complete)


@pytest.mark.parametrize(
    ("files", "named"), [({"a.txt": "other\n"}, "a.txt"), ({"broken": ""}, "test ! -e broken")]
)
def test_a_clash_with_a_base_that_moved_becomes_a_fix(files, named, complete):
    before = complete.commit(files)

    assert named in complete.mission("merge", code=1).stderr

    assert complete.git("rev-parse", "main") == before
    assert complete.status()["state"] == "blocked"
    complete.agent("rm -f broken; echo both >a.txt; ok")
    complete.settings()
    complete.mission("run")
    assert complete.json("merge")["state"] == "merged"
    assert (complete.path / "a.txt").read_text() == "both\n"


def test_a_clash_that_a_person_has_dealt_with_needs_no_fix(complete):
    complete.commit({"a.txt": "other\n"})
    complete.mission("merge", code=1)
    complete.git("reset", "-q", "--hard", "HEAD~")
    complete.commit({"broken": ""})
    assert "test ! -e broken" in complete.mission("merge", code=1).stderr
    complete.git("revert", "--no-edit", "HEAD")

    assert complete.json("merge")["state"] == "merged"


def test_a_forced_merge_is_recorded_with_its_author_reason_and_blockers(unfinished):
    assert LOOSE_END in unfinished.mission("merge", code=1).stderr
    assert LOOSE_END in unfinished.mission("gate", code=1).stdout
    unfinished.mission("merge", "--force", code=2)
    unfinished.commit({"broken": ""})

    shown = unfinished.mission("merge", "--force", "--reason", "The demo is today.").stdout

    assert "forced the merge" in shown
    for text in "Test <test@example.com>", "The demo is today.", LOOSE_END, "test ! -e broken":
        assert text in recorded(unfinished)
    unfinished.mission("gate", "main")


def test_a_commit_after_validation_shuts_the_gate_until_run_has_examined_it(repo):
    repo.create("a", checks=["test -f README"], validators=["scrutiny"])
    repo.mission("run")
    sh(repo, f"git switch -q mission/m; {OWN}; git switch -q main")

    assert {b["code"] for b in repo.json("gate", code=1)["blockers"]} == {"stale", "check"}
    assert "has not reviewed" in sh(repo, "git merge mission/m", code=128).stderr

    repo.mission("run")
    assert len(repo.calls("scrutiny")) == 2
    sh(repo, "git merge --no-ff --no-edit mission/m")
    assert repo.status()["state"] == "merged"
    assert "forced_past" not in recorded(repo)


SQUASH = "git merge -q --squash mission/m"
LATER = "echo later >a.txt; git commit -qam Later"
PLAIN_MERGES = {
    "fast-forward": "git merge -q mission/m",
    "merge commit": f"{OWN}; git merge -q --no-edit mission/m",
    "squash with a change": f"{SQUASH}; echo more >>a.txt; git commit -qa --no-edit",
    "reworded squash": f"{OWN}; {SQUASH}; git commit -qm Mine",
    "rebase": f"{OWN}; git cherry-pick ..mission/m",
    "squash, branch deleted": f"{OWN}; {SQUASH}; git commit -q --no-edit; git branch -D mission/m",
}


@pytest.mark.parametrize("name", PLAIN_MERGES)
def test_a_merge_with_plain_git_is_recorded_by_the_next_command(name, complete):
    sh(complete, PLAIN_MERGES[name])
    merged = complete.git("rev-parse", "main")
    sh(complete, LATER)

    assert complete.json("list")[0]["state"] == "merged"

    assert merged in recorded(complete)
    assert "forced_past" not in recorded(complete)


def test_part_of_the_work_or_a_reset_branch_is_no_merge(complete):
    assert "only a part" in sh(complete, "git merge mission/m~", code=128).stderr
    sh(complete, f"{OWN}; git cherry-pick mission/m~")
    assert complete.status()["state"] == "complete"
    assert "not what was checked" in sh(complete, "git merge mission-work/m/c", code=128).stderr
    sh(complete, "git branch -f mission/m main")
    assert complete.status()["state"] == "blocked"


def test_unfinished_work_does_not_ride_in_on_another_mission(unfinished):
    unfinished.create("z", id="n")
    unfinished.git("branch", "-f", "mission/n", "mission/m")
    unfinished.agent()
    unfinished.settings()
    unfinished.mission("run", "n")

    assert "work of the mission m" in unfinished.mission("merge", "n", code=1).stderr


def test_a_merge_that_left_no_trace_is_named_with_already(complete):
    sh(complete, f"{SQUASH}; echo more >>a.txt; git commit -qam Mine")
    assert complete.status()["state"] == "complete"
    for wrong in "mission/m", "main~", "nothing":
        complete.mission("merge", "--already", wrong, code=2)

    assert complete.json("merge", "--already", "main")["state"] == "merged"
    assert complete.git("rev-parse", "main") in recorded(complete)


def test_work_that_got_past_the_hooks_is_recorded_and_still_not_pushed(unfinished):
    sh(unfinished, f"git clone -q --bare . ../remote; {UNHOOKED}; git merge -q mission/m")
    unfinished.git("worktree", "add", "-q", "../record", "missions")
    assert unfinished.json("list")[0]["state"] == "blocked"  # it cannot be recorded just now
    unfinished.git("worktree", "remove", "../record")

    assert "got past the gate" in unfinished.mission("status").stdout
    sh(unfinished, "git reset -q --hard ORIG_HEAD")
    assert unfinished.status()["state"] == "blocked" and not recorded(unfinished)
    sh(unfinished, f"{UNHOOKED}; git merge -q mission/m; git mission list")

    assert LOOSE_END in recorded(unfinished)
    assert LOOSE_END in sh(unfinished, "git push ../remote main", code=1).stderr
    assert LOOSE_END in unfinished.mission("gate", "main", code=1).stdout
    sh(unfinished, f"git commit -q --amend --no-edit; {OWN}")
    unfinished.mission("merge", "--force", "--reason", "Seen.")
    sh(unfinished, "git push ../remote main")


@pytest.mark.parametrize("base", ["1.10", "für/it's"])
def test_the_base_is_the_branch_that_the_mission_started_from(base, repo):
    repo.git("branch", "master")
    repo.git("switch", "-qc", base)
    stale = repo.git("rev-parse", "main", "master")
    repo.commit({"new": ""})
    repo.agent("build; echo 'left_undone: [More]' >>$GIT_MISSION_HANDOFF")
    assert f"base {base}" in repo.create("a", id="größe").stdout
    repo.mission("run", code=1)

    assert "More" in sh(repo, "git merge mission/größe", code=128).stderr
    repo.mission("merge", "--force", "--reason", "Enough.")

    assert repo.files(base) == ["README", "a.txt", "new"]
    assert repo.git("rev-parse", "main", "master") == stale


def test_a_check_from_another_clone_runs_on_the_merged_result_only_once_trusted(complete):
    sh(complete, "rm -r .git/mission/approved")
    complete.settings()
    sh(complete, "git commit -qam 'No checks of our own'")

    for command in "merge m", "gate m --recheck":
        assert f"{command} --trust" in complete.mission(*command.split(), code=1).stderr

    assert "test ! -e broken" in complete.mission("merge", "--trust").stderr
    sh(complete, "echo >.git/mission/approved/m")  # a clone in use is no CI job
    assert "another clone" in complete.mission("gate", "main", "--recheck", code=1).stderr
