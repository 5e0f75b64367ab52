"""Repositories with a mission under way, and with many behind them."""

import ours
import plans
from stage import git, timed

from gitmission.git import commits
from gitmission.git.commits import Move
from gitmission.ops.project import Project


def under_way(stage, count, past=0):
    """The mission `m`: t0 has landed, t1 has failed, and all the others wait for it."""
    repo = stage.repo()
    if past:
        _add_past(repo, past)
    tasks = plans.draw("layers", stage.random("under way"), count, 0, 4)
    for task in tasks[1:]:
        task.needs = task.needs or ["t0" if task.name == "t1" else "t1"]
        task.needs += ["t1"] * (task.name != "t1" and task.needs == ["t0"])
    ours.create(repo, tasks, checks=["test ! -e t1.txt"], limits={"attempts": 1})
    timed(repo, "git", "mission", "run", "m", code=1)
    return repo


def _add_past(repo, count):
    """Run and merge one mission of ten features, then copy its record and its branches."""
    ours.run(repo, [plans.Task(f"old{n}") for n in range(10)], 4, name="past0")
    git(repo, "merge", "-q", "mission/past0")
    project = Project(repo)
    timed(repo, "git", "mission", "list")
    writer, here = project.writer, project.repo
    tip = writer.tip()
    paths = git(repo, "ls-tree", "-r", "--name-only", tip, "past0").split()
    files = dict(zip(paths, here.reader.contents([f"{tip}:{p}" for p in paths]), strict=True))
    branches = here.refs("refs/heads/mission/", "refs/heads/mission-work/")
    index = here.local / "tasks" / "index.jsonl"
    tasks, new, moves = index.read_text(), tip, []
    for name in (f"past{n}" for n in range(1, count)):
        copy = {
            path.replace("past0", name): data.replace(b"past0", name.encode())
            for path, data in files.items()
        }
        new = writer.commit_files([new], copy, f"{name}: merged\n")
        moves += [Move(r.replace("past0", name), b.commit, None) for r, b in branches.items()]
        with index.open("a") as file:
            file.write(tasks.replace("past0", name).replace('"t-', f'"t-{name}'))
    commits.move(here, [Move(writer.ref, new, tip), *moves], "copy a mission")
