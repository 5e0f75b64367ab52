import click

from gitmission.cli.common import emit, json_option, mission_argument, project, status_if_refused
from gitmission.ops.gate import complete
from gitmission.views.status import brief


@click.command("complete")
@mission_argument
@json_option
def command(mission: str | None, as_json: bool) -> None:
    """Mark a mission complete. Refused while anything blocks it."""
    here = project()
    with status_if_refused(here, mission, as_json):
        emit(complete(here, mission), as_json, brief)
