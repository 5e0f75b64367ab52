"""The life of a task that has a process of its own: a mission's run, or one agent job."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from gitmission.local import disk, places, unseen
from gitmission.local.locks import Lock
from gitmission.model.task import Started
from gitmission.model.text import one_line
from gitmission.ops.project import Project


@dataclass
class Claim:
    """A task that has been entered in the index, and the locks that show it to be alive."""

    task: str
    alive: Lock
    others: list[Lock] = field(default_factory=list)


Work = Callable[[Project, Claim, threading.Event], object]
"""Carries a task out and finishes it. It stops early when the event is set."""


def claim(project: Project, task: str, role: str, agent: str, *others: Lock, **more: Any) -> Claim:
    """`others` are locks that the caller has taken for the task."""
    tasks = project.tasks
    made = Claim(task, tasks.alive(task), list(others))
    try:
        made.alive.acquire()
        tasks.start(task, role, agent, task, **more)
        unseen.add(project.repo.local, task)
    except OSError as error:
        _release(made.alive, *others)
        raise disk.explain(error, project.repo.common) from None
    return made


@contextlib.contextmanager
def supervising(project: Project, held: Claim, announce: bool = True) -> Iterator[None]:
    """However the body ends, the task is finished, announced and let go."""
    try:
        yield
    except BaseException as raised:
        error = disk.explain(raised, project.repo.common, places.home())
        with contextlib.suppress(OSError):
            summary = one_line(str(error) or type(error).__name__, 500)
            status = getattr(error, "exit_status", 1)
            project.tasks.finish(held.task, "error", summary=summary, exit_status=status)
        raise error from error.__cause__
    finally:
        _release(*held.others)  # the notify command may want to start the next run
        try:
            if announce:
                from gitmission.ops.notify import notify

                notify(project, held.task)
        finally:
            held.alive.release()


@contextlib.contextmanager
def watched(project: Project, held: Claim) -> Iterator[None]:
    """For a task whose caller waits, and so sees how it ends."""
    try:
        yield
    finally:
        unseen.remove(project.repo.local, held.task)


def detach(
    project: Project, held: Claim, work: Work, started: Callable[[int], None] = lambda _: None
) -> Started:
    """Hand the task and its locks to a process that needs neither us nor our terminal.

    `work` must be picklable. `started` gets the process's id before the work begins.
    """
    tasks = project.tasks
    locks = [held.alive, *held.others]
    python = [sys.executable, "-P", "-m", "gitmission.ops.detached"]
    read, write = os.pipe()
    try:
        with open(write, "wb") as request, open(read, "rb") as theirs:
            # The shell ends at once, so whatever ends our descendants does not find this one.
            shell = ["/bin/sh", "-c", '"$@" >>"$0" 2>&1 & echo $!', str(tasks.errors(held.task))]
            pid = subprocess.check_output(
                [*shell, *python, str(read)],
                cwd=project.checkout,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                pass_fds=[read, *(lock.fileno() for lock in locks)],
            )
            theirs.close()
            tasks.update(held.task, pid=int(pid))
            started(int(pid))
            pickle.dump((project.agent, held, work), request)
    finally:
        _release(*locks)  # the other process holds them now
    return Started(task_id=held.task, status="running")


def _release(*locks: Lock) -> None:
    for lock in locks:
        lock.release()
