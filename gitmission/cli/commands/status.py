import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.status import status
from gitmission.views.status import full


@click.command("status")
@mission_argument
@click.option("--all", "every", is_flag=True, help="Show every feature and blocker.")
@json_option
def command(mission: str | None, every: bool, as_json: bool) -> None:
    """Show where a mission stands, what blocks it, and the command that comes next."""
    emit(status(project(), mission), as_json, lambda result: full(result, every))
