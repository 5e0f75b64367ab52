"""`demo`: a small real project, and a mission on it whose agent is a script."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from gitmission.errors import BadInput, MissionError
from gitmission.local import places
from gitmission.local.settings import FILE
from gitmission.model import yamlio


def demo(folder: str | Path | None = None, colour: bool = False, output: int = 1) -> Path:
    """Run the tour in a new folder, and return it. `output` is where the transcript goes."""
    target = _empty_folder(folder)
    source = places.shipped("templates") / "demo"
    litter = shutil.ignore_patterns("__pycache__")
    shutil.copytree(source / "project", target, ignore=litter, dirs_exist_ok=True)
    agent = {"command": f"sh {shlex.quote(str(source / 'agent.sh'))}"}
    settings = {
        "agents": {"script": agent},
        "default_agent": "script",
        "checks": ["python3 -m unittest"],
        "triage": False,
    }
    (target / FILE).write_bytes(yamlio.dump(settings))
    (target / ".gitignore").write_text("__pycache__/\n")
    with tempfile.TemporaryDirectory(prefix="git-mission-") as scratch:
        env = _apart(Path(scratch))
        env |= (
            {"BOLD": "\033[1m", "PLAIN": "\033[m"}
            if colour
            else {"BOLD": "", "PLAIN": "", "NO_COLOR": "1"}
        )
        tour = subprocess.run(["sh", source / "tour.sh"], cwd=target, env=env, stdout=output)
    if tour.returncode:
        raise MissionError(
            "The demo did not go as planned.", f"Look into it: git -C {target} mission doctor"
        )
    return target


def _empty_folder(folder: str | Path | None) -> Path:
    if folder is None:
        return Path(tempfile.mkdtemp(prefix="git-mission-demo-")).resolve()
    target = Path(folder).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInput(f"{folder} is not an empty folder.", "Name a new one: git mission demo DIR")
    return target


def _apart(scratch: Path) -> dict[str, str]:
    """An environment in which none of the user's settings, hooks or agents take part."""
    for name, words in {"python3": "", "git-mission": "-m gitmission"}.items():
        (scratch / name).write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {words} "$@"\n')
        (scratch / name).chmod(0o700)
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
        "PATH": f"{scratch}{os.pathsep}{os.environ['PATH']}",
        "XDG_CONFIG_HOME": str(scratch),
        "GIT_MISSION_HOME": str(scratch / "worktrees"),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_PAGER": "cat",
    }
