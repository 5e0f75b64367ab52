"""The environment of whatever runs in a worktree, made so that it sees that worktree's code."""

import os
import re
from pathlib import Path

from gitmission.engine import editables
from gitmission.errors import BadInput
from gitmission.git.repo import INHERITED, Repo
from gitmission.local import places
from gitmission.model.task import TASK

_REDIRECT = places.shipped("templates") / "python"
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
    checkouts = [repo.checkout, *([repo.common.parent] if repo.common.name == ".git" else [])]
    for name in _SEARCH_PATHS:
        if name in env:
            entries = (_here_first(e, repo.checkout, worktree) for e in env[name].split(os.pathsep))
            env[name] = os.pathsep.join(entries)
    if os.path.isabs(env.get("UV_PROJECT_ENVIRONMENT", "")):  # all worktrees would share it
        del env["UV_PROJECT_ENVIRONMENT"]
    return env | {
        "PWD": str(worktree),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_REDIRECT), env.get("PYTHONPATH")])),
        "GIT_MISSION_CHECKOUTS": "\n".join(map(str, checkouts)),
        "GIT_MISSION_WORKTREE": str(worktree),
        "GIT_MISSION_REPO": str(repo.common),
        "GIT_MISSION_ID": mission,
        "GIT_MISSION_PORT": str(port),
        TASK: task,
    }


def with_own_venv(env: dict[str, str], worktree: Path) -> dict[str, str]:
    """Where `setup` has made a virtual environment, it is the active one."""
    for venv in worktree / ".venv", worktree / "venv":
        if (venv / "pyvenv.cfg").is_file():
            path = os.pathsep.join([str(venv / "bin"), env.get("PATH", os.defpath)])
            return env | {"VIRTUAL_ENV": str(venv), "PATH": path}
    return env


def before_copies(env: dict[str, str], checkout: Path, worktree: Path) -> dict[str, str]:
    """A copy of the project in the user's environment would be imported in place of the work."""
    if Path(env.get("VIRTUAL_ENV", "")).parent == worktree:
        return env
    sources = map(str, editables.copied_sources(checkout, worktree))
    return env | {"PYTHONPATH": os.pathsep.join([env["PYTHONPATH"], *sources])}


def wrap_for(repo: Repo, worktree: Path, wrap: list[str]) -> list[str]:
    """`./sandbox` is the one in the user's checkout, which no agent can have changed."""
    folders = {"worktree": worktree, "checkout": repo.checkout, "git": repo.common}
    named = re.compile(r"\{(worktree|checkout|git)\}")
    words = [named.sub(lambda m: str(folders[m[1]]), os.path.expanduser(word)) for word in wrap]
    if words and "/" in words[0]:
        words[0] = str(repo.checkout / words[0])
    return words


def with_redirect_in(env: dict[str, str], git_dir: Path) -> dict[str, str]:
    """A sandbox may hide our installation. One that shows the repository shows this copy."""
    copy = git_dir / "python"
    places.replace(copy / "sitecustomize.py", (_REDIRECT / "sitecustomize.py").read_bytes())
    return env | {"PYTHONPATH": env["PYTHONPATH"].replace(str(_REDIRECT), str(copy), 1)}


def assignments(env: dict[str, str]) -> list[str]:
    """The variables that we set, as arguments to `env`. None of them holds a secret."""
    ours = (name for name in env if name.startswith("GIT_MISSION_") or name == "PYTHONPATH")
    return [f"{name}={env[name]}" for name in ours]


def _here_first(entry: str, checkout: Path, worktree: Path) -> str:
    """The checkout's own stays behind it, for tools that were installed only there."""
    if not Path(entry).is_relative_to(checkout):
        return entry
    return f"{worktree / Path(entry).relative_to(checkout)}{os.pathsep}{entry}"


def require_redirect(checkout: Path, commands: list[str]) -> None:
    """Refuse a command that would import the checkout's code however we set it up."""
    for command in filter(_UNREDIRECTED.search, commands):
        if package := editables.installed_from(checkout):
            raise BadInput(
                f"`{command}` would test your checkout and not the agent's work: {package} is "
                "installed editable from it, and the command drops the PYTHONPATH with which "
                "we redirect such imports.",
                "Keep it, as in PYTHONPATH=src:$PYTHONPATH, without python's -I or -E.",
            )
