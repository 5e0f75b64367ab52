import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.status import missions
from gitmission.views.status import listing


@click.command("list")
@json_option
def command(as_json: bool) -> None:
    """List the missions, oldest first."""
    emit(missions(project()), as_json, listing)
