import click

from gitmission.cli.common import emit, feature_argument, json_option, project
from gitmission.ops.look import show
from gitmission.views import feature as view


@click.command("show")
@feature_argument
@json_option
def command(feature: str, as_json: bool) -> None:
    """Show a feature and its attempts: what each agent claimed, and what we measured."""
    emit(show(project(), feature), as_json, view.feature)
