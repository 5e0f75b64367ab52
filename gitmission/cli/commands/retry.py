import click

from gitmission.cli.common import emit, feature_argument, json_option, project
from gitmission.ops.steer import retry
from gitmission.views.status import brief


@click.command("retry")
@feature_argument
@click.option("--note", default="", help="What to tell its agent.")
@json_option
def command(feature: str, note: str, as_json: bool) -> None:
    """Give a feature a new set of attempts, or a validator one more round."""
    emit(retry(project(), feature, note), as_json, brief)
