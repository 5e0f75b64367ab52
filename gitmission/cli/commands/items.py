import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.look import items
from gitmission.views.feature import item_list


@click.command("items")
@mission_argument
@click.option("--all", "every", is_flag=True, help="Show fixed and dismissed items too.")
@json_option
def command(mission: str | None, every: bool, as_json: bool) -> None:
    """List the open items. Each blocks the merge until it is fixed or dismissed."""
    emit(items(project(), mission, every), as_json, item_list)
