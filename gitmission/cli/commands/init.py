import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.init import CI, add_ci, add_to_server, init
from gitmission.views.housekeeping import initialised, posted


@click.command("init")
@click.option(
    "--ci", type=click.Choice(list(CI)), help="Instead, write a CI job that runs the gate."
)
@click.option(
    "--pre-receive",
    "server",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="Instead, put the gate into the bare repository DIR.",
)
@json_option
def command(ci: str | None, server: str | None, as_json: bool) -> None:
    """Write .gitmission.yaml, with checks and set-up proposed from what the project uses.

    A file that is there already is left as it is.
    """
    if ci or server:
        done = [add_ci(project(), ci)] if ci else []
        done += [add_to_server(server)] if server else []
        emit(done, as_json, posted)
    else:
        emit(init(project()), as_json, initialised)
