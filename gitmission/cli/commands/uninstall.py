import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.uninstall import uninstall
from gitmission.views.gate import uninstalled


@click.command("uninstall")
@json_option
def command(as_json: bool) -> None:
    """Take out what we installed, and put back the hooks that were there. The record stays."""
    emit(uninstall(project()), as_json, uninstalled)
