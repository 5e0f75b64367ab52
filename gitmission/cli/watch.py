"""`status --watch`: follow a mission for as long as it has a runner on this machine."""

import contextlib
import json
import signal
import sys
import time
from collections.abc import Callable

import click

from gitmission.cli.common import note
from gitmission.local import unseen
from gitmission.model.status import Status
from gitmission.ops import tasks
from gitmission.ops.project import Project
from gitmission.ops.status import Watcher, status
from gitmission.views import tasks as view

POLL = 0.25


def watched(project: Project, mission: str | None, as_json: bool) -> Status:
    """Gives the status at the end. Ctrl-C ends only the watching."""
    first = status(project, mission)
    if "run" in first:
        name, task = first["id"], first["run"]["task"]
        signal.signal(signal.SIGINT, _interrupt_once)
        with contextlib.suppress(KeyboardInterrupt):
            (_as_json if as_json else _as_text)(project, name, task)
            unseen.remove(project.repo.local, task)
    return status(project, first["id"])


def _interrupt_once(*_: object) -> None:
    """Git passes Ctrl-C on to us, so it comes twice."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _as_json(project: Project, name: str, _: str) -> None:
    """One status a line, each time that it changes."""
    current = Watcher(project, name)
    last = None
    while "run" in (now := current()):
        if now != last:
            click.echo(json.dumps(last := now))
        time.sleep(POLL)


def _as_text(project: Project, name: str, task: str) -> None:
    with contextlib.ExitStack() as stack:
        show: Callable[[str], None] = note
        if sys.stderr.isatty():
            from gitmission.views.live import following

            show = stack.enter_context(following(Watcher(Project(), name)))
        for line in tasks.logs(project, task, tail=0, follow=True):
            if said := view.said(line):
                show(said)
