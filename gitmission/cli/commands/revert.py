import click

from gitmission.cli.common import emit, feature_argument, json_option, project
from gitmission.ops.revert import revert
from gitmission.views.steering import reverted


@click.command("revert")
@feature_argument
@click.option("--reason", default="", help="Why. Reviewers and the next agent see it.")
@json_option
def command(feature: str, reason: str, as_json: bool) -> None:
    """Undo a landed feature with a new commit, and say what depended on it.

    The gate stays shut until you `retry` the feature or `cancel` it.
    """
    emit(revert(project(), feature, reason), as_json, reverted)
