import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.log import log
from gitmission.views import history


@click.command("log")
@mission_argument
@click.option("--feature", help="Only the events that concern this feature or its items.")
@click.option("-n", "last", type=click.IntRange(1), metavar="N", help="Only the last N events.")
@json_option
def command(mission: str | None, feature: str | None, last: int | None, as_json: bool) -> None:
    """Show a mission's events, oldest first. Each is a commit that `git show` opens."""
    emit(log(project(), mission, feature, last), as_json, history.events)
