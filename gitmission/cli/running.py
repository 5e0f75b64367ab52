"""What `run` and `resume` share: their options, and running in either mode."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import click

from gitmission.cli import mode
from gitmission.cli.common import agent_option, emit, json_option, mode_option, note
from gitmission.cli.trust import approver, trust_option
from gitmission.ops.project import Project
from gitmission.ops.run import RunOptions, exit_status, prepare, run, start
from gitmission.ops.status import Watcher
from gitmission.views.status import brief

_OPTIONS = [
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, 1000),
        metavar="N",
        help="How many agents run at once.",
    ),
    agent_option("The agent for every feature that names none."),
    click.option(
        "--budget-usd",
        type=click.FloatRange(0),
        metavar="N",
        help="Pause when the mission has cost this much.",
    ),
    trust_option,
    click.option("--cluster", metavar="ADDRESS", help="Run agents and checks on a Dask cluster."),
    mode_option,
    json_option,
]


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def asked(trust: bool, **options: Any) -> RunOptions:
    return RunOptions(**options, approve=approver(trust))


def go(
    here: Project, mission: str | None, options: RunOptions, background: bool | None, as_json: bool
) -> None:
    if mode.in_background(here, background, "worker", options.agent):
        started = start(here, mission, options)
        mode.announce(started, " ".join(filter(None, ["status", mission, "--watch"])))
        return
    name = prepare(here, mission, options).id
    with mode.interruptible(here, options.task, options.interrupt), _progress(name) as here.note:
        result = run(here, name, options)
    emit(result, as_json, brief)
    sys.exit(exit_status(result))


@contextlib.contextmanager
def _progress(mission: str) -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield mode.forgiving(note)
        return
    from gitmission.views.live import following

    with following(Watcher(Project(), mission)) as show:
        yield mode.forgiving(show)
    mode.forgiving(note)("")
