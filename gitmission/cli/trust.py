"""Ask a person about commands that came from another clone."""

from collections.abc import Callable

import click

from gitmission.cli.common import interactive, note

trust_option = click.option(
    "--trust", is_flag=True, help="Approve commands that came from another clone."
)


def _ask(commands: list[str]) -> bool:
    if not interactive():
        return False
    note(
        "\n  ".join(["These commands came from another clone or an import:", *map(repr, commands)])
    )
    return click.confirm("May they run on this machine?", err=True)


def approver(trust: bool) -> Callable[[list[str]], bool]:
    return lambda commands: trust or _ask(commands)
