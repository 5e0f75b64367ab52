import contextlib
import signal
import sys
from collections.abc import Callable, Iterator

import click

from gitmission.cli.common import emit, interactive, json_option, mission_argument, note, project
from gitmission.ops.project import Project
from gitmission.ops.run import RunOptions, exit_status, prepare, run
from gitmission.ops.status import Watcher
from gitmission.views.status import brief


@click.command("run")
@mission_argument
@click.option("-j", "--jobs", type=click.IntRange(1, 1000), metavar="N", help="Agents at once.")
@click.option("--agent", help="The agent for every feature that names none.")
@click.option("--budget-usd", type=click.FloatRange(0), metavar="N", help="Pause at this spend.")
@click.option("--trust", is_flag=True, help="Approve commands that came from another clone.")
@click.option("--cluster", metavar="ADDRESS", help="Run agents and checks on a Dask cluster.")
@json_option
def command(
    mission: str | None,
    jobs: int | None,
    agent: str | None,
    budget_usd: float | None,
    trust: bool,
    cluster: str | None,
    as_json: bool,
) -> None:
    """Build, check and validate a mission, as far as it goes without a person.

    Exits with 0 when it is complete, 1 when it is blocked and 3 when it is paused. Ctrl-C pauses
    at once and keeps the agents' work.
    """
    here = project()
    options = RunOptions(
        jobs, agent, budget_usd, lambda commands: trust or _ask(commands), cluster=cluster
    )
    name = prepare(here, mission, options).id
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: options.interrupt.set())
    with _progress(name) as here.note:
        result = run(here, name, options)
    emit(result, as_json, brief)
    sys.exit(exit_status(result))


def _ask(commands: list[str]) -> bool:
    if not interactive():
        return False
    note("\n  ".join(["These commands came from another clone:", *map(repr, commands)]))
    return click.confirm("May they run on this machine?", err=True)


@contextlib.contextmanager
def _progress(mission: str) -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield note
        return
    from gitmission.views.live import following

    with following(Watcher(Project(), mission)) as show:
        yield show
