"""Whether git really runs the gate, and the operations that make it so or undo it."""

from typing import TypedDict

from gitmission.errors import MissionError, Refused
from gitmission.git import hooks
from gitmission.local.locks import Lock
from gitmission.ops.project import Project

CALLABLE = (*hooks.NAMES, "pre-merge-commit")
_UNGUARDED = {"pre-push": "pushes are not checked", "pre-rebase": "a rebase is refused late"}


class Health(TypedDict):
    active: bool
    """Whether git, run in this checkout, refuses unfinished work on the base."""
    problem: str
    """Empty when every hook is in place."""
    cure: str
    repairable: bool
    """Whether `repair` is the cure."""


def health(project: Project) -> Health:
    """Reads a few files, so `status` can afford it."""
    repo = project.repo
    if not (missing := hooks.missing(repo)):
        return Health(active=True, problem="", cure="", repairable=False)
    name = missing[0]
    here = hooks.folder(repo)
    active = name != hooks.MAIN
    what = f"The gate is incomplete ({_UNGUARDED[name]})" if active else "The gate is not active"
    call = f'git mission hook {name} "$@"'
    repairable = hooks.wanted(repo) and hooks.can_install(repo, name)
    if not hooks.wanted(repo):
        cause, cure = "mission.hooks is off", "git config --unset mission.hooks"
    elif repairable:
        cause = f"git runs no {name} hook of ours"
        cure = "git mission hook install"
    else:
        shared = f"core.hooksPath is {here.path}, outside this repository"
        cause = shared if here.shared else f"{here.path / name} is not ours to move"
        cure = f"use git 2.54 or newer, or have {here.path / name} run: {call}"
    return Health(active=active, problem=f"{what}: {cause}.", cure=cure, repairable=repairable)


def repair(project: Project) -> Health:
    """Install the hooks, or bring them up to date. The user's own hooks go on running."""
    if hooks.wanted(project.repo):
        with Lock(project.repo.local / "hooks.lock"):
            hooks.install(project.repo)
    return health(project)


def ensure(project: Project) -> None:
    """`repair`, in passing. A hook that cannot be written stops no command."""
    try:
        repair(project)
    except (MissionError, OSError) as error:
        project.note(f"the hooks could not be installed: {error}")


def guard_server(project: Project) -> str:
    """Put the pre-receive hook into the repository, and return its path."""
    if not (path := hooks.install_on_server(project.repo)):
        raise Refused(
            f"The hooks in {hooks.folder(project.repo).path} are not ours to change.",
            "Have the pre-receive hook there run: git mission hook pre-receive",
        )
    return str(path)


def script(name: str) -> str:
    """The shell code of one of the `CALLABLE` hooks."""
    return hooks.script(name)


def remove(project: Project) -> list[str]:
    """Take the hooks out, put back those that were there, and return what was removed."""
    with Lock(project.repo.local / "hooks.lock"):
        return hooks.uninstall(project.repo)
