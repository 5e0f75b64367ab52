import os
import sys

import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops import hooks
from gitmission.views.gate import health


@click.group("hook")
def command() -> None:
    """Install the gate, or run it from a hook of your own or a hook manager."""


@command.command("install")
@json_option
def install(as_json: bool) -> None:
    """Install the hooks again, and say whether git runs them."""
    emit(result := hooks.repair(project()), as_json, health)
    sys.exit(0 if result["active"] else 1)


@command.command("judge", hidden=True)
@click.argument("words", nargs=-1)
def judge(words: tuple[str, ...]) -> None:
    from gitmission.hook import main

    sys.exit(main(*words))


@command.command("pre-receive")
def pre_receive() -> None:
    """Judge a push on the server, given what git gives this hook."""
    from gitmission.ops.receive import require_acceptable

    require_acceptable(project(), [line.split() for line in sys.stdin])


def _add(name: str) -> None:
    @command.command(
        name,
        help="Run the gate, given what git gives this hook.",
        context_settings={"ignore_unknown_options": True},
    )
    @click.argument("arguments", nargs=-1)
    def run(arguments: tuple[str, ...]) -> None:
        os.execv("/bin/sh", ["sh", "-c", hooks.script(name), name, *arguments])


for _name in hooks.CALLABLE:
    _add(_name)
