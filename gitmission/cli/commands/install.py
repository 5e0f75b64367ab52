from pathlib import Path

import click

from gitmission.agents.hosts import HOSTS
from gitmission.cli.common import emit, json_option, note, project
from gitmission.errors import BadInput
from gitmission.ops.install import install
from gitmission.ops.project import Project
from gitmission.views.install import installed


@click.command("install")
@click.argument(
    "folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path)
)
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(list(HOSTS)),
    help="Only for this CLI, whether or not it is on PATH.",
)
@click.option("--intercept", is_flag=True, help="Apply the policy to the CLI's subagent calls.")
@json_option
def command(folder: Path | None, agents: tuple[str, ...], intercept: bool, as_json: bool) -> None:
    """Add /mission, /task and the MCP server to each agent CLI that is on PATH.

    The files go into this project, or into DIR. Your own entries, comments and edits stay as they
    are. `git mission uninstall` takes it all out again.
    """
    try:
        owner = Project(folder or ".", note=note)
    except BadInput:
        owner = project()
    emit(install(owner, folder, list(agents), intercept), as_json, installed)
