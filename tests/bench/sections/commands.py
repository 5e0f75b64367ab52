"""Commands, beside Backlog.md"""

import itertools
import subprocess
import time

import missions
import peers
from stage import git, medians, ms, table, timed, verdict

from gitmission.git.repo import OURS
from gitmission.model.mission import Event
from gitmission.ops import look, steer
from gitmission.ops import status as reading
from gitmission.ops.project import Project

SIZES, PAST, ROUNDS, WRITERS = (10, 200, 2_000), 200, 9, 20


class Size:
    """Our repository and Backlog.md's, with as many tasks in each."""

    def __init__(self, stage, count, past):
        self.count = count
        self.repo = missions.under_way(stage, count, past)
        self._turns = itertools.count()

    def cli(self, *args, code=0):
        return timed(self.repo, "git", "mission", *args, code=code).seconds

    def warm(self, *args, code=0):
        self.cli(*args, code=code)
        return self.cli(*args, code=code)

    def change(self):
        return self.cli("cancel" if next(self._turns) % 2 == 0 else "retry", "t5")

    def first_read(self):
        """After a change that leaves no answer behind, as a runner's does."""
        note = [f"Note {time.time()}"]
        Project(self.repo).writer.update(
            "m", lambda m: Event("note", [m.features["t6"].but(notes=note)])
        )
        return self.cli("status")

    def refusal(self):
        self.change()
        return timed(self.repo, "git", "merge", "mission/m", code=128).seconds

    def commit_cost(self):
        """The commits are undone, so that the base stands still for the other measures."""
        commit = "commit", "-q", "--allow-empty", "-m", "Mine"
        # Hooks in git's config take no notice of core.hooksPath.
        unhooked = "env", f"{OURS}=1", "git", "-c", "core.hooksPath=/dev/null"
        seconds = timed(self.repo, "env", "git", *commit).seconds
        seconds -= timed(self.repo, *unhooked, *commit).seconds
        timed(self.repo, *unhooked, "reset", "-q", "--soft", "HEAD~2")
        return seconds

    def python(self, operation, *args):
        started = time.perf_counter()
        operation(Project(self.repo), *args)
        return time.perf_counter() - started

    def measures(self):
        return {
            "`status`": lambda: self.warm("status"),
            "`list`": lambda: self.warm("list"),
            "one change (`cancel`, `retry`)": self.change,
            "first `status` after a change": lambda: self.change() and self.cli("status"),
            "first `status` after a runner's change": self.first_read,
            "refusal by a hook": self.refusal,
            "`show`, after a change": lambda: self.cli("show", "t1"),
            "`show`, again": lambda: self.warm("show", "t1"),
            "`items`, after a change": lambda: self.cli("items"),
            "`items`, again": lambda: self.warm("items"),
            "`log`, after a change": lambda: self.cli("log"),
            "`log`, again": lambda: self.warm("log"),
            "cost of the hooks to a commit on the base": self.commit_cost,
            "`gate`": lambda: self.cli("gate", code=1),
            "`report`": lambda: self.cli("report"),
            "Python `status`": lambda: min(self.python(reading.status) for _ in "12"),
            "Python `missions`": lambda: min(self.python(reading.missions) for _ in "12"),
            "Python `show`": lambda: self.python(look.show, "t1"),
            "Python `retry`": lambda: self.python(steer.retry, "t7", f"Note {time.time()}"),
        }


def run(stage):
    print(f"\nMedians of {ROUNDS}, in a repository with {PAST} past missions.")
    took, without = {}, {}
    for count in SIZES:
        size, theirs = Size(stage, count, PAST), peers.backlog(stage, count)
        measures = size.measures() | backlog_measures(theirs)
        if count == SIZES[0]:  # where past missions weigh most
            measures |= {(name,): how for name, how in Size(stage, count, 0).measures().items()}
        both = medians(measures, ROUNDS)
        took[count] = {name: s for name, s in both.items() if isinstance(name, str)}
        without |= {name[0]: s for name, s in both.items() if isinstance(name, tuple)}
        if count == SIZES[1]:
            writers = at_once(size.repo, theirs)
    small = took[SIZES[0]]
    slower = {name: small[name] / seconds - 1 for name, seconds in without.items()}
    table(
        ["features", *(f"{count:,}" for count in SIZES), f"cost of past missions, at {SIZES[0]}"],
        (
            [name, *(ms(took[n][name]) for n in SIZES), cost_of_past(small, without, name)]
            for name in small
        ),
    )
    table(["goal", "measured", ""], goals(took, slower, writers))


def cost_of_past(small, without, name):
    if name not in without:
        return ""
    return (
        f"{(small[name] - without[name]) * 1000:+.0f} ms ({small[name] / without[name] - 1:+.0%})"
    )


def backlog_measures(repo):
    states = itertools.cycle(["In Progress", "To Do"])
    return {
        "Backlog.md list": lambda: timed(repo, "backlog", "task", "list", "--plain").seconds,
        "Backlog.md edit": lambda: (
            timed(repo, "backlog", "task", "edit", "5", "-s", next(states)).seconds
        ),
    }


def at_once(repo, theirs):
    """For us and for Backlog.md: the time, and how many changes failed or were not committed."""
    numbers = range(20, 20 + WRITERS)
    seconds, failed = race(repo, [["git", "mission", "cancel", f"t{n}"] for n in numbers])
    kept = {
        f["id"] for f in reading.status(Project(repo))["features"] if f["status"] == "cancelled"
    }
    lost = max(failed, sum(f"t{n}" not in kept for n in numbers))
    other, failed = race(
        theirs, [["backlog", "task", "edit", str(n), "-s", "Done"] for n in numbers]
    )
    kept = git(theirs, "grep", "-l", "^status: Done", "HEAD").split("\n")
    return seconds, lost, other, max(failed, WRITERS - len(kept))


def race(repo, commands):
    started = time.perf_counter()
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    processes = [subprocess.Popen(argv, cwd=repo, **quiet) for argv in commands]
    failed = sum(process.wait() != 0 for process in processes)
    return time.perf_counter() - started, failed


def goals(took, slower, writers):
    def gains(name, theirs):
        return [took[n][f"Backlog.md {theirs}"] / took[n][name] for n in SIZES]

    def shown(ratios):
        return " / ".join(f"{ratio:.1f}x" for ratio in ratios)

    for name in "`status`", "`list`":
        gain = gains(name, "list")
        yield f"{name} 2x faster than Backlog.md's list", shown(gain), verdict(min(gain) >= 2)
    gain = gains("one change (`cancel`, `retry`)", "edit")
    met = gain[0] >= 1 and gain[-1] >= 2
    yield "one change no slower than its edit at 10, 2x faster at 2,000", shown(gain), verdict(met)
    for name in (name for name in took[SIZES[-1]] if name.startswith(("first", "refusal"))):
        seconds = took[SIZES[-1]][name]
        yield f"{name} under 300 ms at 2,000", ms(seconds), verdict(seconds < 0.3)
    most = max(took[n]["cost of the hooks to a commit on the base"] for n in SIZES)
    yield "the hooks cost a commit on the base 100 ms at most", ms(most), verdict(most <= 0.1)
    seconds, lost, other, theirs = writers
    yield (
        f"{WRITERS} writers at once: none lost or failed, in half its time",
        f"{seconds:.1f} s and {lost} lost or failed, against {other:.1f} s and {theirs}",
        verdict(not lost and seconds <= other / 2),
    )
    on_it = [name for name in slower if not name.startswith(("`list`", "Python", "cost"))]
    worst = max(on_it, key=slower.get)
    yield (
        "past missions slow no CLI command on the current one by more than 10%",
        f"{slower[worst]:+.0%} at worst: {worst}",
        verdict(slower[worst] <= 0.1),
    )
