from pathlib import Path

import click

from gitmission.cli.common import emit, json_option, mission_and_last, project
from gitmission.ops.migrate import export
from gitmission.views import migrate as view


@click.command("export")
@click.argument("names", metavar="[MISSION] DIR", nargs=-1, required=True)
@json_option
def command(names: tuple[str, ...], as_json: bool) -> None:
    """Write a mission in the Factory format, into the new or empty folder DIR."""
    mission, folder = mission_and_last(names, "Give a folder, or a mission and a folder.")
    emit(export(project(), mission, Path(folder)), as_json, view.exported)
