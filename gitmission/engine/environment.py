"""The environment of whatever runs in a worktree, made so that it sees that worktree's code."""

import json
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitmission.errors import BadInput
from gitmission.git.repo import INHERITED, Repo
from gitmission.local import places
from gitmission.local.processes import TASK

_SEARCH_PATHS = ("PATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CLASSPATH")
# Ways in which a command switches off templates/python/sitecustomize.py.
_UNREDIRECTED = re.compile(
    r"\bPYTHONPATH=(?!\S*\$\{?PYTHONPATH)|\bpython[\d.]*\s+(?:-[a-zA-Z]+\s+)*?-[a-zA-Z]*[IE]\b"
    r"|\b(?:unset|-u)\s+PYTHONPATH|\benv\s+-i\b"
)


def for_worktree(repo: Repo, worktree: Path, task: str, mission: str, port: int) -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if name not in INHERITED and (name == "GIT_MISSION_HOME" or "GIT_MISSION_" not in name)
    }
    checkouts = [repo.top, *([repo.common.parent] if repo.common.name == ".git" else [])]
    for name in _SEARCH_PATHS:
        if name in env:
            entries = (_here_first(e, repo.top, worktree) for e in env[name].split(os.pathsep))
            env[name] = os.pathsep.join(entries)
    redirect = str(places.shipped("templates") / "python")
    return env | {
        "PWD": str(worktree),
        "PYTHONPATH": os.pathsep.join(filter(None, [redirect, env.get("PYTHONPATH")])),
        "GIT_MISSION_CHECKOUTS": "\n".join(map(str, checkouts)),
        "GIT_MISSION_WORKTREE": str(worktree),
        "GIT_MISSION_REPO": str(repo.common),
        "GIT_MISSION_ID": mission,
        "GIT_MISSION_PORT": str(port),
        TASK: task,
    }


def _here_first(entry: str, checkout: Path, worktree: Path) -> str:
    """The checkout's own stays behind it, for tools that were installed only there."""
    if not Path(entry).is_relative_to(checkout):
        return entry
    return f"{worktree / Path(entry).relative_to(checkout)}{os.pathsep}{entry}"


def require_redirect(checkout: Path, commands: list[str]) -> None:
    """Refuse a command that would import the checkout's code however we set it up."""
    for command in filter(_UNREDIRECTED.search, commands):
        if package := _installed_editable(checkout):
            raise BadInput(
                f"`{command}` would test your checkout and not the agent's work: {package} is "
                "installed editable from it, and the command drops the PYTHONPATH with which "
                "we redirect such imports.",
                "Keep it, as in PYTHONPATH=src:$PYTHONPATH, without python's -I or -E.",
            )


def _installed_editable(checkout: Path) -> str | None:
    python = Path(shutil.which("python3") or "/")
    for prefix in {python.parent.parent, checkout / ".venv", checkout / "venv"}:
        for path in prefix.glob("lib/python*/site-packages/*.dist-info/direct_url.json"):
            origin = json.loads(path.read_bytes())
            source = Path(unquote(urlsplit(origin["url"]).path)).resolve()
            if origin.get("dir_info", {}).get("editable") and source.is_relative_to(checkout):
                return path.parent.name.partition("-")[0]
    return None
