"""The command line: parse, call one operation, show the result."""

import atexit
import gc
import importlib
import sys
from functools import cache
from typing import TYPE_CHECKING

import click

from gitmission import __version__
from gitmission.cli.common import no_color_option
from gitmission.cli.index import GROUPS, HIDDEN
from gitmission.errors import BadInput, MissionError
from gitmission.views import terminal

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


@cache
def _command(name: str) -> click.Command:
    found: click.Command = importlib.import_module(f"{__name__}.commands.{name}").command
    for one in found, *getattr(found, "commands", {}).values():
        no_color_option(one)
    return found


class Commands(click.Group):
    """Imports only the command that was asked for, from the file of that name in `commands/`."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in GROUPS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*self.list_commands(ctx), *HIDDEN):
            return None
        return _command(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        known = self.list_commands(ctx)
        if args[0] not in (*known, *HIDDEN) and not ctx.resilient_parsing:
            from gitmission.model.document import nearest

            raise BadInput(
                f"There is no command {args[0]!r}{nearest(args[0], known)}.",
                "See them all with: git mission help",
            )
        return super().resolve_command(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem[str]]":
        from click.shell_completion import CompletionItem

        every = (pair for group in GROUPS.values() for pair in group.items())
        return [
            CompletionItem(name, help=what) for name, what in every if name.startswith(incomplete)
        ]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:11}", what) for name, what in group.items()])


@click.group(
    cls=Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="git mission %(version)s")
@no_color_option
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Hand coding agents a large job, walk away, and trust what comes back."""
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def main() -> None:
    # Most of what a command allocates is imported code, so collecting often finds nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        cli(prog_name="git mission", complete_var="_GIT_MISSION_COMPLETE")
    except MissionError as error:
        terminal.error(error.message, error.hint)
        sys.exit(error.exit_status)
    except OSError as error:
        hint = "Remove the cause and run the command again. `git mission doctor` may find it."
        terminal.error(str(error), hint)
        sys.exit(1)
