import click

from gitmission.cli.common import emit, items_argument, json_option, project
from gitmission.ops.steer import fix
from gitmission.views.status import brief


@click.command("fix")
@items_argument
@json_option
def command(items: tuple[str, ...], as_json: bool) -> None:
    """Add a feature that settles the items when it lands."""
    emit(fix(project(), list(items)), as_json, brief)
