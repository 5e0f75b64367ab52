import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.init import init
from gitmission.views.housekeeping import initialised


@click.command("init")
@json_option
def command(as_json: bool) -> None:
    """Write .gitmission.yaml, with checks and set-up proposed from what the project uses.

    A file that is there already is left as it is.
    """
    emit(init(project()), as_json, initialised)
