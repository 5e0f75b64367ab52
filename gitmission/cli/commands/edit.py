from functools import partial
from pathlib import Path

import click

from gitmission.cli.common import emit, json_option, mission_argument, project, read_file
from gitmission.model.document import MAX_PLAN
from gitmission.ops.create import read_plan
from gitmission.ops.edit import current_plan, edit
from gitmission.views.steering import edited


@click.command("edit")
@mission_argument
@click.option("--file", metavar="PLAN", help="Take the plan from this file, or stdin for `-`.")
@click.option("--overwrite", is_flag=True, help="Let the file undo edits that were made elsewhere.")
@click.option("-n", "--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@json_option
def command(
    mission: str | None, file: str | None, overwrite: bool, dry_run: bool, as_json: bool
) -> None:
    """Change a mission's plan, in your editor or from a file. It may be running.

    A landed feature whose description or `verify` changes is built again, and a changed assertion
    is judged afresh.
    """
    here = project()
    if file:
        new = read_plan(*read_file(file, MAX_PLAN))
        source = Path(file) if file != "-" and Path(file).is_file() else None
        result = edit(here, new, mission, dry_run, source=source, overwrite=overwrite)
    else:
        from gitmission.cli.editor import revise

        here.require_writable()  # refuse before anyone types
        plan = current_plan(here, mission)
        apply = partial(edit, here, mission=plan.id, dry_run=dry_run, since=plan)
        result = revise(here, plan, apply, keep=dry_run)
    emit(result, as_json, partial(edited, dry_run=dry_run))
