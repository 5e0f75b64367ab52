"""Beside ralphy and ralph-tui, on uneven plans"""

import ours
import peers
import plans
from stage import table, verdict

FEATURES, JOBS, LEAST = 12, 4, 2


def run(stage):
    print(f"\n{FEATURES} features, {JOBS} jobs. The peers run no check and keep no record.")
    header = ["plan", "git mission", *peers.RUNNERS, "no overhead", "no schedule beats"]
    goal = "goal: 2x, or within 10% of no overhead"
    table([*header, goal], (row(stage, shape) for shape in plans.SHAPES))


def row(stage, shape):
    tasks = plans.draw(shape, stage.random(f"runners {shape}"), FEATURES, LEAST)
    stage.agent_takes({task.name: task.seconds for task in tasks})
    took = ours.run(stage.repo(), tasks, JOBS).seconds
    theirs = [runner(stage, tasks, JOBS).seconds for runner in peers.RUNNERS.values()]
    ideal = plans.without_overhead(tasks, JOBS)
    return [
        shape,
        f"{took:.1f} s",
        *(f"{seconds:.1f} s ({seconds / took:.2f}x)" for seconds in theirs),
        f"{ideal:.1f} s",
        f"{plans.lower_bound(tasks, JOBS):.1f} s",
        verdict(took <= max(min(theirs) / 2, ideal * 1.1)),
    ]
