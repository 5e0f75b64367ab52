"""Kill the runner at random moments, across missions, and see that nothing is lost or doubled.

python tests/soak.py [--kills 200] [--seed 1]
"""

import argparse
import contextlib
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
from harness import Machine, feature, make_tools

# Each worker commits, leaves a file and a child behind, and b fails its first attempt.
WORKER = """
echo "$GIT_MISSION_TASK" >>"log-$F"; git add -A; git commit -qm step
sleep 600 & sleep 0.1
if [ $F$N = b1 ]; then ok; else build; fi
"""
NEEDS = {"a": [], "b": [], "c": [], "d": ["a"], "e": ["b", "d"]}
LONGEST_WAIT = 0.25
"""Seconds, after a line of the runner's progress, within which it is killed."""


def processes(repo):
    """All that still run in this repository's name."""
    found = psutil.process_iter(["environ", "cmdline", "status"])
    ours = (p for p in found if (p.info["environ"] or {}).get("SOAK") == str(repo.path))
    return [p for p in ours if p.info["status"] != psutil.STATUS_ZOMBIE]


def kill_once(repo, chance):
    """Says how the runner was killed, or None if it finished first."""
    runner = repo.start("run", "-j", "3")
    lines, wait, how = chance.randrange(6), chance.random(), chance.choice(["runner", "all"])
    for _ in range(lines):
        runner.stdout.readline()
    time.sleep(wait * LONGEST_WAIT * (1 if lines else 4))
    runner.kill()
    while how == "all" and (left := processes(repo)):  # as a reboot does: git and agents too
        for process in left:
            with contextlib.suppress(psutil.Error):
                process.kill()
    output = runner.communicate()[0]
    assert runner.returncode in (0, -9), output
    return how if runner.returncode else None


def check(repo):
    status = repo.status()
    assert (status["state"], status["items"]) == ("complete", []), status
    landed = repo.git(
        "log", "--format=%(trailers:key=Mission-Feature,valueonly)", "main..mission/m"
    )
    assert sorted(landed.split()) == sorted(NEEDS), landed
    assert {f"{name}.txt" for name in NEEDS} <= set(repo.files())
    attempts = {row["id"]: row["attempts"] for row in status["features"]}
    assert attempts == dict.fromkeys(attempts, 1) | {"b": 2}, attempts
    assert repo.json("task", "list", "--status", "running") == []
    assert not processes(repo), [p.info["cmdline"] for p in processes(repo)]
    assert repo.run("git", "fsck", "--strict", "--no-dangling").output == ""


def soak(machine, kills, seed, report=lambda _: None):
    chance, done, missions = random.Random(seed), Counter(), 0
    while done.total() < kills:
        missions += 1
        repo = machine.repo(f"repo-{missions}")
        repo.env["SOAK"] = str(repo.path)
        repo.agent(WORKER)
        specs = [feature(n, needs=needs, verify=[f"test -f {n}.txt"]) for n, needs in NEEDS.items()]
        repo.create(*specs, checks=["test -f README"], validators=["scrutiny", "user-testing"])
        try:
            while done.total() < kills and (how := kill_once(repo, chance)):
                done[how] += 1
                status = repo.status()
                assert "running" not in [
                    status["state"],
                    *(f["status"] for f in status["features"]),
                ]
            repo.mission("run")
            check(repo)
        finally:
            for process in processes(repo):
                process.kill()
        report(f"{missions} missions, {done.total()} kills ({done['all']} of every process)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="soak-")).resolve()
    print(f"Working in {folder}", flush=True)
    (folder / "tools").mkdir()
    machine = Machine(folder, make_tools(folder / "tools"))
    soak(machine, asked.kills, asked.seed, lambda line: print(line, flush=True))
    print("Every feature landed once, no attempt was lost, no process is left and fsck is clean.")


if __name__ == "__main__":
    main()
