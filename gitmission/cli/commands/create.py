import click

from gitmission.cli.common import emit, json_option, project, read_file
from gitmission.model.document import MAX_PLAN
from gitmission.ops.create import create, read_plan
from gitmission.views import status


@click.command("create")
@click.argument("plan")
@json_option
def command(plan: str, as_json: bool) -> None:
    """Record the plan in the file PLAN as a mission. `-` reads it from stdin.

    No agent starts until `git mission run`.
    """
    here = project()
    found = read_plan(*read_file(plan, MAX_PLAN), here)
    emit(create(here, found, plan), as_json, status.brief)
