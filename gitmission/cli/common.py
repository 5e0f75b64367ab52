"""What the commands share: options, the project, and the way that results are shown."""

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import click

from gitmission.cli import completion
from gitmission.cli.completion import offering
from gitmission.errors import MissionError, Refused
from gitmission.local import unseen
from gitmission.model.task import TASK
from gitmission.ops.project import Project
from gitmission.views import terminal
from gitmission.views.terminal import Line

T = TypeVar("T")


def _no_colour(_: click.Context, __: click.Parameter, asked: bool) -> None:
    terminal.colour = terminal.colour and not asked


no_color_option = click.option(
    "--no-color", is_flag=True, expose_value=False, callback=_no_colour, help="Use no colours."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
mode_option = click.option(
    "--background/--foreground",
    default=None,
    help="Return at once, or wait. Default: the `policy` setting, else wait.",
)
mission_argument = click.argument(
    "mission", required=False, shell_complete=offering(completion.missions)
)
feature_argument = click.argument("feature", shell_complete=offering(completion.features))
items_argument = click.argument(
    "items", nargs=-1, required=True, shell_complete=offering(completion.items)
)


def agent_option(help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--agent", metavar="NAME", help=help, shell_complete=offering(completion.agents)
    )


def note(text: str) -> None:
    terminal.write([text], err=True)


def project() -> Project:
    """Once the command has ended, any result that nobody has seen is mentioned."""
    here = Project(note=note)
    context = click.get_current_context(silent=True)
    if context and context.info_name not in ("hook", "mcp") and not context.resilient_parsing:
        context.call_on_close(lambda: _mention_unseen(here))
    return here


def _mention_unseen(here: Project) -> None:
    if unseen.tasks(here.repo.local) and TASK not in os.environ:
        from gitmission.ops.tasks import unseen_results
        from gitmission.views.tasks import mention

        terminal.write(map(mention, unseen_results(here)), err=True)


def emit(result: T, as_json: bool, view: Callable[[T], Iterable[Line]]) -> None:
    if as_json:
        click.echo(json.dumps(result, indent=2 if sys.stdout.isatty() else None))
    else:
        terminal.write(view(result))


@contextlib.contextmanager
def status_if_refused(here: Project, mission: str | None, as_json: bool) -> Iterator[None]:
    """A script that asked for JSON gets the status, with its blockers, beside the refusal."""
    from gitmission.ops.status import status

    try:
        yield
    except Refused:
        if as_json:
            with contextlib.suppress(MissionError):
                emit(status(here, mission), as_json, lambda _: [])
        raise


def interactive() -> bool:
    """Whether a person is there to answer a question."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def read_file(name: str, limit: int) -> tuple[bytes, str]:
    """A file, or stdin for `-`, with the name by which errors call it. Reads `limit` + 1 bytes."""
    from gitmission.local.settings import read_input

    if name == "-":
        return sys.stdin.buffer.read(limit + 1), "<stdin>"
    return read_input(Path(name), "Check the path, then run the command again.", limit), name


def mission_and_last(words: tuple[str, ...], usage: str) -> tuple[str | None, str]:
    """For `[MISSION] WORD`, which click cannot parse: its optional arguments come last."""
    if len(words) > 2:
        raise click.UsageError(usage)
    return words[0] if len(words) == 2 else None, words[-1]
