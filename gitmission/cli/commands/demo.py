import sys

import click

from gitmission.cli.common import emit, json_option
from gitmission.ops.demo import demo
from gitmission.views import terminal


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False)
@json_option
def command(folder: str | None, as_json: bool) -> None:
    """Make a small project in DIR, or in a temporary folder, and run a mission on it.

    Its agent is a script, so it needs no login and costs nothing.
    """
    stream = sys.stderr if as_json else sys.stdout
    path = demo(folder, terminal.colour and stream.isatty(), stream.fileno())
    look = f"Look around: cd {path}, then git mission report or git mission show words"
    emit({"path": str(path)}, as_json, lambda _: ["", look])
