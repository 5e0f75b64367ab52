"""Overhead per feature"""

import ours
import peers
import plans
from stage import medians, ms, table, verdict

JOBS = 4


def run(stage):
    print(f"\nThe whole command's time over its features: an agent that never waits, {JOBS} jobs.")
    header = ["features", "git mission", *peers.RUNNERS, "goal: half of ralphy's"]
    table([*header, "goal: no more than ralph-tui's"], (row(stage, n) for n in (12, 48)))


def row(stage, count):
    tasks = plans.independent(count)
    took = medians(
        {
            "ours": lambda: ours.run(stage.repo(), tasks, JOBS).seconds,
            "ralphy": lambda: peers.ralphy(stage, tasks, JOBS).seconds,
            "ralph-tui": lambda: peers.ralph_tui(stage, tasks, JOBS).seconds,
        },
        rounds=3,
    )
    return [
        count,
        *(ms(seconds / count) for seconds in took.values()),
        verdict(took["ours"] <= took["ralphy"] / 2),
        verdict(took["ours"] <= took["ralph-tui"]),
    ]
