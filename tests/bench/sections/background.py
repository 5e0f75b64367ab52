"""Background work and tasks"""

import json
import statistics
import subprocess
import time

import ours
import plans
import psutil
from stage import git, ms, table, timed, verdict

from gitmission.local.tasks import Tasks

ROUNDS, WAITING, GOAL = 7, 30, 0.3


def run(stage):
    print(f"\nMedians of {ROUNDS}.")
    repo = stage.repo()
    ours.create(repo, [plans.Task("a")], agents={"script": {"command": "sleep 600"}})
    table(["what", "measured", "goal", ""], rows(repo))


def rows(repo):
    yield row("`run --background`", lambda: start(repo, "run"))
    yield row("`task run --background`", lambda: start(repo, "task", "run", "Wait."))
    share = waiting(repo)
    yield f"a run that waits {WAITING} s", f"{share:.1%} of a core", "1%", verdict(share < 0.01)
    name = add_history(repo)
    for what, words in {
        "`task list`, 10,000 tasks": ["list"],
        "`task list --json`, 10,000 tasks": ["list", "--json"],
        "`task logs --tail 100`, 1 GB": ["logs", name, "--tail", "100"],
    }.items():
        yield row(what, lambda words=words: timed(repo, "git", "mission", "task", *words).seconds)


def row(what, measure):
    seconds = statistics.median(measure() for _ in range(ROUNDS))
    return what, ms(seconds), ms(GOAL), verdict(seconds <= GOAL)


def ask(repo, *words):
    argv = ["git", "mission", *words]
    return json.loads(subprocess.check_output(argv, cwd=repo, stderr=subprocess.DEVNULL))


def start(repo, *words):
    started = time.perf_counter()
    task = ask(repo, *words, "--background")["task_id"]
    seconds = time.perf_counter() - started
    timed(repo, "git", "mission", "task", "kill", task)
    return seconds


def waiting(repo):
    ask(repo, "run", "--background")
    time.sleep(3)
    runner = psutil.Process(ask(repo, "status", "--json")["run"]["pid"])
    before = sum(runner.cpu_times()[:4])
    time.sleep(WAITING)
    used = sum(runner.cpu_times()[:4]) - before
    git(repo, "mission", "pause", "--now")
    return used / WAITING


def add_history(repo):
    """Ten thousand finished tasks. Returns the one that has a log of 1 GB."""
    tasks = Tasks(repo / ".git/mission")
    usage = {"cost_usd": 0.25, "input_tokens": 10_000, "output_tokens": 1000}
    for name in (f"t-{number:08x}" for number in range(10_000)):
        tasks.start(name, "worker", "bot", "t-run", mission="m", feature="a")
        tasks.update(name, session="0" * 36)
        tasks.update(name, usage=usage)
        tasks.finish(name, "completed", summary="Built it. " * 10, usage=usage, worktree="w" * 60)
    line = json.dumps({"time": 0, "type": "output", "text": "x" * 80}) + "\n"
    with tasks.log(name).open("w") as log:
        while log.tell() < 2**30:
            log.write(line * 10_000)
    return name
