"""Install and drive the peers, each at its fastest settings."""

import json
import shutil
import subprocess
import sys

from harness import ROOT
from ours import require_built
from plans import levels
from stage import git, timed, write

PACKAGES = ["ralphy-cli@4.7.2", "ralph-tui@0.11.0", "backlog.md@1.52.0"]
FOLDER = ROOT / ".tools" / "peers"


def install():
    stamp, wanted = FOLDER / "installed", " ".join(PACKAGES)
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("npm"):
        sys.exit("The benchmark needs node and npm, to install the peers.")
    print(f"Installing {wanted} in {FOLDER}", file=sys.stderr)
    quiet = ["--ignore-scripts", "--silent", "--no-audit", "--no-fund"]
    subprocess.run(["npm", "install", "--prefix", FOLDER, *quiet, *PACKAGES, "bun"], check=True)
    stamp.write_text(wanted)


def programs():
    modules = FOLDER / "node_modules"
    found = {name: modules / ".bin" / name for name in ("ralphy", "ralph-tui", "backlog")}
    return found | {"bun": min(modules.glob("@oven/*/bin/bun")), "node": shutil.which("node")}


def ralphy(stage, tasks, jobs):
    """It knows no dependencies, so each level of the plan is one of its groups."""
    level = levels(tasks)
    listed = [
        {"title": f"Build {name}", "completed": False, "parallel_group": level[name] + 1}
        for name in sorted(level, key=level.get)
    ]
    repo = stage.repo({"tasks.yaml": json.dumps({"tasks": listed})})
    cost = timed(repo, "ralphy", "--yaml", "tasks.yaml", "--parallel", "--max-parallel", str(jobs))
    require_built(repo, "main", tasks)
    return cost


def ralph_tui(stage, tasks, jobs):
    stories = [
        {
            "id": task.name,
            "title": f"Build {task.name}",
            "description": f"Build {task.name}",
            "acceptanceCriteria": [],
            "priority": 1,
            "passes": False,
            "dependsOn": task.needs,
        }
        for task in tasks
    ]
    config = 'autoCommit = true\nconfigVersion = "2.1"\n'
    prd = json.dumps({"name": "m", "userStories": stories})
    repo = stage.repo({"prd.json": prd, ".ralph-tui/config.toml": config})
    quiet = ["--headless", "--no-setup", "--no-notify", "--delay", "0", "--direct-merge"]
    limits = ["--iterations", str(3 * len(tasks)), "--parallel", str(jobs)]
    cost = timed(repo, "ralph-tui", "run", "--prd", "prd.json", *quiet, *limits)
    require_built(repo, "HEAD", tasks)
    return cost


RUNNERS = {"ralphy": ralphy, "ralph-tui": ralph_tui}


def backlog(stage, count):
    """A repository with this many tasks, in which Backlog.md commits each change."""
    repo = stage.repo()
    timed(repo, "backlog", "init", "m", "--defaults", "--integration-mode", "none")
    for key, value in ("autoCommit", "true"), ("remoteOperations", "false"):
        timed(repo, "backlog", "config", "set", key, value)
    timed(repo, "backlog", "task", "create", "Build t1")
    (first,) = (repo / "backlog" / "tasks").iterdir()
    text = first.read_text()
    copies = {
        f"task-{n} - Build-t{n}.md": text.replace("TASK-1", f"TASK-{n}").replace("t1", f"t{n}")
        for n in range(2, count + 1)
    }
    write(first.parent, copies)
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", "Add the tasks")
    return repo
