import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.gate import complete
from gitmission.views.status import brief


@click.command("complete")
@mission_argument
@json_option
def command(mission: str | None, as_json: bool) -> None:
    """Mark a mission complete. Refused while anything blocks it."""
    emit(complete(project(), mission), as_json, brief)
