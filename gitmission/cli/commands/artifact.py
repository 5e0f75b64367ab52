import sys
from pathlib import Path

import click

from gitmission.cli.common import (
    emit,
    json_option,
    mission_and_last,
    mission_argument,
    project,
    read_file,
)
from gitmission.model.document import MAX_PLAN
from gitmission.ops import artifacts
from gitmission.views import terminal

_USAGE = "Give one artifact at a time, with or without a mission before it."


@click.group("artifact")
def command() -> None:
    """Keep specs, notes and conventions with a mission. Its agents are pointed to them."""


def _rows(found: list[artifacts.Artifact]) -> list[terminal.Line]:
    rows = [[artifact["name"], f"{artifact['bytes']:,} bytes"] for artifact in found]
    return terminal.table(rows) or ["No artifact yet. Add one with: git mission artifact put FILE"]


@command.command()
@click.argument("words", nargs=-1, required=True, metavar="[MISSION] FILE")
@click.option("--name", help="What to call it, if not as the file is called.")
@json_option
def put(words: tuple[str, ...], name: str | None, as_json: bool) -> None:
    """Add FILE, or replace the artifact of that name. `-` reads it from stdin."""
    mission, file = mission_and_last(words, _USAGE)
    if file == "-" and name is None:
        raise click.UsageError("An artifact from stdin needs a name: give one with --name.")
    name = Path(file).name if name is None else name
    kept = artifacts.put(project(), mission, name, read_file(file, MAX_PLAN)[0])
    emit(kept, as_json, lambda one: [f"{one['name']} is kept with {one['mission']}."])


@command.command()
@click.argument("words", nargs=-1, required=True, metavar="[MISSION] NAME")
def get(words: tuple[str, ...]) -> None:
    """Print an artifact. Into a file or a pipe, byte for byte."""
    data = artifacts.get(project(), *mission_and_last(words, _USAGE))
    if sys.stdout.isatty():
        terminal.write([data.decode(errors="replace").removesuffix("\n")])
    else:
        sys.stdout.buffer.write(data)


@command.command("list")
@mission_argument
@json_option
def list_(mission: str | None, as_json: bool) -> None:
    """List a mission's artifacts."""
    emit(artifacts.listed(project(), mission), as_json, _rows)
