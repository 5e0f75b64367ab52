"""Deal with a mission's runner from outside it: be the only one, wait for it, clear up after it."""

import time
from collections.abc import Callable

from gitmission.errors import Refused
from gitmission.local import runs
from gitmission.local.locks import Lock
from gitmission.ops.project import Project

POLL = 0.05


class AlreadyRunning(Refused):
    """The mission has a runner on this machine."""


def take_lock(project: Project, name: str) -> Lock:
    lock = runs.lock(project.repo.local, name)
    for _ in range(10):  # a `status` holds the lock for an instant, to see whether anyone does
        if lock.acquire(wait=False):
            return lock
        time.sleep(0.02)
    found = runs.last_published(project.repo.local, name)
    where = f", as task {found['task']} in process {found['pid']}" if found else ""
    raise AlreadyRunning(
        f"{name} is already running{where}.", f"Follow it with: git mission status {name} --watch"
    )


def live(project: Project, name: str) -> runs.Live | None:
    """What the runner says of itself, if there is one."""
    local = project.repo.local
    return runs.last_published(local, name) if runs.lock(local, name).held() else None


def wait(project: Project, name: str, busy: Callable[[runs.Live], object] = lambda _: True) -> None:
    """For as long as there is a runner, and it is busy in this way."""
    while runs.lock(project.repo.local, name).held():
        if (found := runs.last_published(project.repo.local, name)) and not busy(found):
            return
        time.sleep(POLL)


def clear_up(project: Project, name: str) -> None:
    """If the last runner died, end its orphans and keep their work."""
    local = project.repo.local
    lock = runs.lock(local, name)
    if runs.last_published(local, name) and lock.acquire(wait=False):
        from gitmission.engine import recovery

        try:
            recovery.clear_up(project.writer, name, project.settings, project.note)
            runs.withdraw(local, name)
        finally:
            lock.release()
