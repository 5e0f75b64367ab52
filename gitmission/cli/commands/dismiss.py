import click

from gitmission.cli.common import emit, items_argument, json_option, project
from gitmission.ops.steer import dismiss
from gitmission.views.status import brief


@click.command("dismiss")
@items_argument
@click.option("--reason", required=True, help="Why no fix is needed. Reviewers see it.")
@json_option
def command(items: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Close items without a fix. The record keeps your name and your reason."""
    emit(dismiss(project(), list(items), reason), as_json, brief)
