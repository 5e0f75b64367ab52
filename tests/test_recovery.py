"""After a crash or a full disk, status tells the truth and `run` goes on."""

import shutil
import subprocess

import pytest
from harness import alive, feature, kill_leaving_orphans, until
from soak import soak

COMMITS_AND_WAITS = """
if [ -e "$T/pid" ]; then build; exit; fi
echo one >one.txt; git add -A; git commit -qm One; echo two >two.txt
git rev-parse HEAD >"$T/commit"; echo $$ >"$T/new"; mv "$T/new" "$T/pid"; exec sleep 600
"""


def crash(repo):
    """Kill the runner while its agent waits. Gives the orphan's id."""
    repo.agent(COMMITS_AND_WAITS)
    repo.settings(limits={"attempts": 1})
    repo.create("a")
    run = repo.start("run")
    until((repo.folder / "pid").exists)
    until(lambda: repo.features() == {"a": "running"})
    kill_leaving_orphans(run)
    return int((repo.folder / "pid").read_text())


def test_a_killed_run_shows_as_interrupted_and_goes_on_with_all_its_work(repo):
    orphan = crash(repo)
    for ref in "missions", "mission/m", "mission-work/m/a":  # as a git that was killed leaves them
        (repo.path / f".git/refs/heads/{ref}.lock").touch()

    shown = repo.mission("status")

    assert "interrupted  a" in shown.stdout and "running" not in shown.stdout
    assert "its runner died" in shown.stderr
    assert [task["status"] for task in repo.json("task", "list")] == ["error", "error"]
    repo.mission("run")
    assert not alive(orphan)
    assert {"one.txt", "two.txt", "a.txt"} <= set(repo.files())
    commit = (repo.folder / "commit").read_text().strip()
    assert repo.git("cat-file", "-t", commit) == "commit"
    assert [a["result"] for a in repo.json("show", "a")["history"]] == ["stopped", "landed"]


def test_cancelling_after_a_crash_ends_the_orphans_too(repo):
    orphan = crash(repo)

    repo.mission("cancel", "m")

    assert not alive(orphan) and "two.txt" in repo.files("mission-work/m/a")


def test_a_runner_killed_at_random_moments_lands_every_feature_once(machine):
    soak(machine, kills=8, seed=1)


@pytest.fixture
def small_disk(machine):
    """A folder on a tmpfs, and the words that enter the mount namespace in which it is one."""
    folder = machine.folder / "small"
    folder.mkdir()
    unshare, nsenter = shutil.which("unshare"), shutil.which("nsenter")
    if not (unshare and nsenter):
        pytest.skip("needs unshare and nsenter")
    mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && echo ready && read _'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([unshare, "-Urm", "sh", "-c", mount, folder], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("needs a mount namespace")
        yield folder, [nsenter, f"--target={holder.pid}", "-U", "-m", "--preserve-credentials"]


@pytest.mark.parametrize("holds", ["everything", "the worktrees"])
def test_a_full_disk_stops_the_run_and_costs_nothing(repo, small_disk, holds):
    small, enter = small_disk
    fill = f'touch "$T/filled"; echo half >half.txt; cat /dev/zero >{small}/filler'
    repo.agent(f'[ $F = a ] || [ -e "$T/filled" ] || {{ {fill}; }}; build')
    repo.settings(limits={"attempts": 1})
    repo.create("a", feature("b", needs=["a"]))
    repo.env["GIT_MISSION_HOME"] = str(small / "state")
    place = small / "repo" if holds == "everything" else repo.path
    if place != repo.path:
        repo.run(*enter, "cp", "-a", repo.path, place)
    repo.prefix = [*enter, "env", "-C", str(place)]

    assert "The disk is full" in repo.mission("run", code=1).stderr

    assert repo.features() == {"a": "done", "b": "pending"}
    repo.run("rm", small / "filler")
    repo.mission("run")
    assert "half.txt" in repo.files()
    assert repo.run("git", "fsck", "--no-dangling").output == ""
