"""Foreground or background: the flags, the policy, and the question that it may ask."""

import atexit
import contextlib
import json
import signal
import threading
from collections.abc import Callable, Iterator

import click

from gitmission.cli.common import interactive, note
from gitmission.local import unseen
from gitmission.model.base import Role
from gitmission.model.task import Started
from gitmission.ops import policy
from gitmission.ops.project import Project


def in_background(
    project: Project, flag: bool | None, role: Role, agent: str | None, name: str | None = None
) -> bool:
    if flag is not None:
        return flag
    mode = policy.mode(project, role, agent, name)
    if mode == "ask" and interactive():
        from gitmission.cli.picker import pick

        seconds = policy.policy(project).timeout_ms / 1000
        return pick("Run it in the", ["foreground", "background"], seconds) == "background"
    return mode == "background"


def announce(started: Started, follow: str) -> None:
    click.echo(json.dumps(started))
    note(f"Follow it with: git mission {follow}")


def forgiving(show: Callable[[str], None]) -> Callable[[str], None]:
    """A terminal that has gone must not keep the work from being put away."""

    def progress(text: str) -> None:
        with contextlib.suppress(OSError):
            show(text)

    return progress


@contextlib.contextmanager
def interruptible(project: Project, task: str, interrupt: threading.Event) -> Iterator[None]:
    """Ctrl-C, `kill` and a closed terminal all stop the task in good order."""
    heard: set[int] = set()

    def stop(number: int, _: object) -> None:
        heard.add(number)
        interrupt.set()

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, stop)
    try:
        yield
    finally:
        if signal.SIGHUP in heard:
            # Nobody saw it end. Marked at exit, it is mentioned by the next command, not this one.
            atexit.register(unseen.add, project.repo.local, task)
