import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.pause import pause
from gitmission.views.status import brief


@click.command("pause")
@mission_argument
@click.option("--now", is_flag=True, help="Stop the agents too. Their work so far is kept.")
@json_option
def command(mission: str | None, now: bool, as_json: bool) -> None:
    """Start nothing new. Attempts that are under way finish and land."""
    emit(pause(project(), mission, now), as_json, brief)
