"""Where a section runs: its folder, its repositories, its stopwatch and its tables."""

import itertools
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import Machine, loopback_only, make_tools

AGENT = Path(__file__).with_name("agent.sh")


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    """The peak of the largest process."""


def without_network():
    """Words that run a command in a new network namespace."""
    path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    unshare, ip = shutil.which("unshare", path=path), shutil.which("ip", path=path)
    if not (unshare and ip):
        sys.exit("The benchmark needs Linux, with `unshare` and `ip`.")
    return loopback_only(unshare, ip)


def furnish(folder, programs):
    """An environment in which the only `claude` is our script."""
    (folder / "bin").mkdir()
    tools = make_tools(folder / "bin")
    for name, program in (programs | {"claude": AGENT, "which": shutil.which("which")}).items():
        (tools / name).symlink_to(program)
    for name in "times", "tmp":
        (folder / name).mkdir()
    ours = {"BENCH_TIMES": str(folder / "times"), "TMPDIR": str(folder / "tmp")}
    return Machine(folder, tools).env | ours


class Stage:
    def __init__(self, folder, seed):
        self.folder = folder
        self.seed = seed
        self._numbers = itertools.count(1)

    def random(self, purpose):
        return random.Random(f"{self.seed} {purpose}")

    def repo(self, files=None):
        """A new repository with one commit on main."""
        path = self.folder / f"repo-{next(self._numbers)}"
        write(path, {"README": "A project.\n", **(files or {})})
        git(path, "init", "-q")
        git(path, "add", "-A")
        git(path, "-c", "gc.auto=0", "commit", "-qm", "Start")
        return path

    def agent_takes(self, seconds):
        """How long the script takes for each task. For any other it takes no time."""
        for old in (self.folder / "times").iterdir():
            old.unlink()
        write(self.folder / "times", {name: f"{s}\n" for name, s in seconds.items() if s})


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def git(repo, *args, stdin=None):
    return subprocess.check_output(["git", *args], cwd=repo, text=True, input=stdin).strip()


def timed(repo, *argv, code=0):
    """What a command costs. One that ends with another exit status stops the section."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            argv, cwd=repo, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != code:
            output.seek(0)
            sys.exit(f"{' '.join(argv)} gave {process.returncode}:\n{output.read()[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def medians(measures, rounds):
    """Each measure's median. They take turns, so that a slow moment hits them all alike."""
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: statistics.median(one[name] for one in taken) for name in measures}


def ms(seconds):
    return f"{seconds * 1000:,.0f} ms"


def verdict(met):
    return "met" if met else "**missed**"


def table(header, rows):
    """Each row is printed as soon as it has been measured."""
    print()
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
