"""Drive git mission."""

import json

from stage import git, timed, write

SETTINGS = {"default_agent": "script", "agents": {"script": {"command": "claude"}}}


def plan_file(repo, tasks, name="m", checks=("true",), validators=(), **settings):
    """Write the settings and a plan, and return the plan's path."""
    features = [
        {"id": t.name, "description": f"Build {t.name}", "needs": t.needs, "milestone": t.milestone}
        for t in tasks
    ]
    plan = {"id": name, "title": name, "checks": checks, "validators": validators}
    write(repo, {".gitmission.yaml": json.dumps(SETTINGS | settings)})
    write(repo.parent, {"plan.json": json.dumps(plan | {"features": features})})
    return str(repo.parent / "plan.json")


def create(repo, tasks, **how):
    return timed(repo, "git", "mission", "create", plan_file(repo, tasks, **how))


def run(repo, tasks, jobs, name="m", **how):
    create(repo, tasks, name=name, **how)
    cost = timed(repo, "git", "mission", "run", name, "-j", str(jobs))
    require_built(repo, f"mission/{name}", tasks)
    return cost


def require_built(repo, branch, tasks):
    """A time counts only if the work is all there."""
    files = set(git(repo, "ls-tree", "--name-only", branch).split())
    missing = [task.name for task in tasks if f"{task.name}.txt" not in files]
    assert not missing, f"{branch} lacks the work of {missing}"
