"""Large missions and large repositories"""

import ours
import plans
from stage import git, ms, table, timed, verdict

SMALL = 48


def run(stage):
    header = ["case", "per feature", "over the small case", "memory"]
    table([*header, "goal: twice at most", "goal: under 200 MB"], runs(stage))
    header = ["features in the plan", "create", "per feature", "memory", "status, no cache"]
    table(header, (planned(stage, count) for count in (100, 1_000, 10_000)))


def runs(stage):
    small = ours.run(stage.repo(), plans.independent(SMALL), 4)

    def row(case, cost, count):
        ratio = cost.seconds / count / (small.seconds / SMALL)
        facts = [ms(cost.seconds / count), f"{ratio:.1f}x", f"{cost.megabytes:.0f} MB"]
        return [case, *facts, verdict(ratio <= 2), verdict(cost.megabytes < 200)]

    yield [*row(f"{SMALL} features, 4 jobs", small, SMALL)[:4], "", ""]
    yield row("1,000 features, 32 jobs", ours.run(stage.repo(), plans.independent(1000), 32), 1000)
    repo = stage.repo({f"src/{n // 100}/{n}.txt": f"{n}\n" for n in range(50_000)})
    git(repo, "gc", "-q")
    for name, pool in ("first", "new"), ("second", "reused"):
        cost = ours.run(repo, plans.independent(24), 4, name=name)
        yield row(f"50,000 files, 24 features, 4 jobs, {pool} worktrees", cost, 24)


def planned(stage, count):
    repo = stage.repo()
    cost = ours.create(repo, plans.draw("layers", stage.random("large plan"), count, 0, 10))
    timed(repo, "rm", "-r", ".git/mission/cache")
    cold = timed(repo, "git", "mission", "status")
    each = f"{cost.seconds / count * 1000:.2f} ms"
    return f"{count:,}", ms(cost.seconds), each, f"{cost.megabytes:.0f} MB", ms(cold.seconds)
