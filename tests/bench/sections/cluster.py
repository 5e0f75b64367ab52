"""A Dask cluster: four worker processes, and the limit of one deciding process"""

from concurrent.futures import ThreadPoolExecutor

import ours
import plans
import psutil
from dask_cluster import Cluster
from harness import Checkout, Machine, until
from stage import table, timed, verdict

WORKERS, THREADS = ("w1", "w2", "w3", "w4"), 2
JOBS, LEAST = 64, 4
FLOOD, AGENT_MINUTES = 96, 5


def run(stage):
    machine = Machine(stage.folder / "cluster", stage.folder / "bin")
    machine.env["BENCH_TIMES"] = str(stage.folder / "times")
    try:
        cluster = Cluster(Checkout(machine, machine.folder)).add(*WORKERS, threads=THREADS)
        schedule(stage, cluster)
        saturation(stage, cluster)
    finally:
        machine.close()


def on(cluster, repo, tasks, jobs):
    ours.create(repo, tasks)
    cost = timed(repo, "git", "mission", "run", "-j", str(jobs), "--cluster", cluster.address)
    ours.require_built(repo, "mission/m", tasks)
    return cost


def schedule(stage, cluster):
    random, at_once = stage.random("cluster"), len(WORKERS) * THREADS
    tasks = [plans.Task(f"t{n}", plans.duration(random, LEAST)) for n in range(JOBS)]
    stage.agent_takes({task.name: task.seconds for task in tasks})
    took = on(cluster, stage.repo(), tasks, at_once).seconds
    ideal = plans.without_overhead(tasks, at_once)
    print(f"\n{JOBS} agents that sleep for {LEAST} s or more, {at_once} at once.")
    row = f"{took:.1f} s", f"{ideal:.1f} s", f"{took / ideal:.2f}", verdict(took <= 1.2 * ideal)
    table(["git mission", "no overhead", "ratio", "goal: 1.20 or less"], [row])


def saturation(stage, cluster):
    """Workers on this machine would saturate first, so the limit is worked out from CPU time."""
    at_once = len(WORKERS) * THREADS
    stage.agent_takes({})
    few = on(cluster, stage.repo(), plans.independent(at_once), at_once)
    many = on(cluster, stage.repo(), plans.independent(at_once + FLOOD), at_once)
    each = (many.cpu - few.cpu) / FLOOD
    watching = following(stage, cluster, at_once)
    busy = 1 / (each / (AGENT_MINUTES * 60) + watching)
    print("\nThe deciding process, with the git commands that it runs, on one core.")
    rows = [
        ("CPU time for a feature, from its start to its landing", f"{each * 1000:.0f} ms"),
        ("so it saturates at", f"{1 / each:.0f} features a second"),
        (
            "reached here, beside the workers",
            f"{FLOOD / (many.seconds - few.seconds):.1f} a second",
        ),
        ("CPU time to follow one running agent", f"{watching * 1000:.1f} ms a second"),
        (f"so, of agents that take {AGENT_MINUTES} minutes, it keeps busy", f"{busy:.0f}"),
    ]
    table(["measure", "result"], rows)


def following(stage, cluster, at_once, seconds=15):
    """The share of a core that each running agent takes of the deciding process."""
    tasks = plans.independent(at_once)
    stage.agent_takes({task.name: seconds + 10 for task in tasks})
    with ThreadPoolExecutor() as thread:
        run = thread.submit(on, cluster, stage.repo(), tasks, at_once)
        until(lambda: len(named("sleep")) == at_once, "the agents")
        (decider,) = named("git-mission")
        share = decider.cpu_percent(seconds) / 100
        run.result()
    return share / at_once


def named(name):
    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    return [p for p in psutil.process_iter(["name"]) if p.pid in ours and p.info["name"] == name]
