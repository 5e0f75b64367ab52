import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.status import status
from gitmission.views.status import full


@click.command("status")
@mission_argument
@click.option("--all", "every", is_flag=True, help="Show every feature and blocker.")
@click.option("-w", "--watch", is_flag=True, help="Follow it until its run ends.")
@json_option
def command(mission: str | None, every: bool, watch: bool, as_json: bool) -> None:
    """Show where a mission stands, what blocks it, and the command that comes next."""
    if watch:
        from gitmission.cli.watch import watched

        result = watched(project(), mission, as_json)
    else:
        result = status(project(), mission)
    emit(result, as_json, lambda result: full(result, every))
