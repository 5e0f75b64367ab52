"""Wall time over a schedule with no overhead"""

import ours
import plans
from stage import table, verdict

FEATURES, MILESTONES, JOBS, LEAST = 18, 3, 4, 2


def run(stage):
    print(f"\n{FEATURES} features in {MILESTONES} milestones, both validators, {JOBS} jobs.")
    header = ["plan", "git mission", "no overhead", "ratio", "goal: 1.10 or less"]
    table(header, (row(stage, shape) for shape in plans.SHAPES))


def row(stage, shape):
    random = stage.random(f"schedule {shape}")
    tasks = plans.draw(shape, random, FEATURES, LEAST, MILESTONES)
    validators = plans.validators(tasks, random, LEAST)
    stage.agent_takes({task.name: task.seconds for task in tasks + validators})
    took = ours.run(stage.repo(), tasks, JOBS, validators=["scrutiny", "user-testing"]).seconds
    ideal = plans.without_overhead(tasks, JOBS, validators)
    ratio = took / ideal
    return shape, f"{took:.1f} s", f"{ideal:.1f} s", f"{ratio:.2f}", verdict(ratio <= 1.1)
