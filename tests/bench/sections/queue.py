"""The merge queue, with checks as slow as an agent"""

import ours
import plans
from stage import table, verdict

FEATURES, JOBS, SECONDS = 40, 8, 2


def run(stage):
    tasks, log = plans.independent(FEATURES, SECONDS), stage.folder / "checks"
    stage.agent_takes({task.name: task.seconds for task in tasks})
    took = ours.run(stage.repo(), tasks, JOBS, checks=[f"echo >>{log}; sleep {SECONDS}"]).seconds
    alone = (FEATURES + 2) * SECONDS  # the base's check, the first agent, then one check each
    runs, gain = len(log.read_text()), alone / took
    print(f"\n{FEATURES} independent features, {JOBS} jobs, {SECONDS} s an agent or a check.")
    table(
        ["git mission", "runs of the check", "each alone, with no overhead", "goal: 3x faster"],
        [[f"{took:.1f} s", runs, f"{alone} s ({gain:.1f}x)", verdict(gain >= 3)]],
    )
