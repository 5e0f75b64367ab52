"""How quickly background work starts and is read, and what a waiting run costs.

PYTHONPATH=tests python tests/bench/background.py
"""

import json
import resource
import statistics
import tempfile
import time
from pathlib import Path

import psutil
from harness import Machine, make_tools, until

from gitmission.local.tasks import Tasks

ROUNDS = 7
WAITING = 30


def timed(repo, label, *args, then=lambda _: None):
    walls, cpus = [], []
    for _ in range(ROUNDS):
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        output = repo.mission(*args).stdout
        walls.append(time.monotonic() - start)
        cpus.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]))
        then(output)
    print(f"{label:32}{statistics.median(walls):.2f} s, {statistics.median(cpus):.2f} s of CPU")


def starts(repo):
    def kill(output):
        repo.mission("task", "kill", json.loads(output)["task_id"])

    timed(repo, "run --background", "run", "--background", then=kill)
    timed(repo, "task run --background", "task", "run", "x", "--background", then=kill)


def waiting(repo):
    repo.mission("run", "--background")
    until(lambda: repo.features() == {"a": "running"})
    time.sleep(2)
    runner = psutil.Process(repo.status()["run"]["pid"])
    before = sum(runner.cpu_times()[:4])
    time.sleep(WAITING)
    print(f"{'a waiting run':32}{(sum(runner.cpu_times()[:4]) - before) / WAITING:.2%} of a core")
    repo.mission("pause", "--now")


def reads(repo):
    tasks = Tasks(repo.path / ".git/mission")
    usage = {"cost_usd": 0.25, "input_tokens": 10_000, "output_tokens": 1000}
    for name in (f"t-{number:08x}" for number in range(10_000)):
        tasks.start(name, "worker", "bot", "t-run", mission="m", feature="a")
        tasks.update(name, session="0" * 36)
        tasks.update(name, usage=usage)
        tasks.finish(name, "completed", summary="Built it. " * 10, usage=usage, worktree="w" * 60)
    timed(repo, "task list, 10,000 tasks", "task", "list")
    timed(repo, "task list --json, 10,000 tasks", "task", "list", "--json")
    line = json.dumps({"time": 0, "type": "output", "text": "x" * 80}) + "\n"
    with tasks.log(name).open("w") as log:
        while log.tell() < 2**30:
            log.write(line * 10_000)
    timed(repo, "task logs --tail 100, 1 GB", "task", "logs", name, "--tail", "100")


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        (folder / "tools").mkdir()
        repo = Machine(folder, make_tools(folder / "tools")).repo()
        repo.agent("sleep 600", task="sleep 600")
        repo.create("a")
        for measure in starts, waiting, reads:
            measure(repo)


if __name__ == "__main__":
    main()
