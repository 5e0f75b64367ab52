"""Seeded plans with long-tailed durations, and how long they take with no overhead at all."""

import heapq
from dataclasses import dataclass, field


@dataclass
class Task:
    name: str
    seconds: float = 0
    needs: list[str] = field(default_factory=list)
    milestone: str = "m1"


def duration(random, least):
    """Most are near `least`, and about one in eight takes four times as long."""
    return round(least * min(random.paretovariate(1.5), 5), 2)


def independent(count, seconds=0):
    return [Task(f"t{n}", seconds) for n in range(count)]


def chains(random, count):
    """Six chains of uneven length."""
    ends = [[] for _ in range(6)]
    for n in range(count):
        chain = n if n < len(ends) else random.randrange(len(ends))
        yield ends[chain]
        ends[chain] = [n]


def fans(random, count):
    """Three roots, each with many leaves, and one task that joins them all."""
    yield from [[]] * 3
    yield from ([random.randrange(3)] for _ in range(count - 4))
    yield range(3, count - 1)


def layers(random, count):
    """Layers of six. Each task needs one or two of the layer above."""
    for n in range(count):
        above = range(max(n // 6 - 1, 0) * 6, n // 6 * 6)
        yield random.sample(above, min(random.randint(1, 2), len(above)))


SHAPES = {"chains": chains, "fans": fans, "layers": layers}


def draw(shape, random, count, least, milestones=1):
    return [
        Task(
            f"t{n}",
            duration(random, least),
            [f"t{need}" for need in needs],
            f"m{1 + n * milestones // count}",
        )
        for n, needs in enumerate(SHAPES[shape](random, count))
    ]


def validators(tasks, random, least):
    """Both kinds for each milestone, as tasks that need all of its features."""
    return [
        Task(
            f"{kind}-{milestone}",
            duration(random, least),
            [task.name for task in tasks if task.milestone == milestone],
        )
        for milestone in dict.fromkeys(task.milestone for task in tasks)
        for kind in ("scrutiny", "user-testing")
    ]


def levels(tasks):
    """For each task, how many must run before it, one after another."""
    found = {}
    for task in tasks:
        found[task.name] = max((found[need] + 1 for need in task.needs), default=0)
    return found


def without_overhead(tasks, jobs, validating=()):
    """The documented order, worked out apart from the product, with nothing but the agents."""
    chain = dict.fromkeys((task.name for task in tasks), 0)
    for task in reversed(tasks):
        for need in task.needs:
            chain[need] = max(chain[need], chain[task.name] + 1)
    waiting = [*validating, *sorted(tasks, key=lambda task: -chain[task.name])]
    clock, running, done = 0.0, [], set()
    while waiting or running:
        for task in [t for t in waiting if done.issuperset(t.needs)][: jobs - len(running)]:
            waiting.remove(task)
            heapq.heappush(running, (clock + task.seconds, task.name))
        clock = running[0][0]
        while running and running[0][0] == clock:
            done.add(heapq.heappop(running)[1])
    return clock


def lower_bound(tasks, jobs):
    """No schedule is shorter, even one that knows every duration beforehand."""
    ends = {}
    for task in tasks:
        ends[task.name] = task.seconds + max((ends[need] for need in task.needs), default=0)
    return max(*ends.values(), sum(task.seconds for task in tasks) / jobs)
