import click

from gitmission.cli.common import emit, json_option, project
from gitmission.cli.completion import features, missions, offering
from gitmission.ops.steer import cancel
from gitmission.views.status import brief


@click.command("cancel")
@click.argument("target", metavar="MISSION|FEATURE", shell_complete=offering(missions, features))
@click.option("--reason", default="", help="Why. Reviewers see it.")
@json_option
def command(target: str, reason: str, as_json: bool) -> None:
    """Give up a mission or a feature, and stop its agents. Their work stays on its branch.

    `retry` brings a feature back. Cancelling a mission is final.
    """
    emit(cancel(project(), target, reason), as_json, brief)
