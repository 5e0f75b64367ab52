import click

from gitmission.cli.common import emit, json_option, mission_argument, project, status_if_refused
from gitmission.cli.trust import approver, trust_option
from gitmission.ops.merge import merge
from gitmission.views.status import brief


@click.command("merge")
@mission_argument
@click.option("--force", is_flag=True, help="Merge despite blockers. Needs --reason.")
@click.option("--reason", metavar="TEXT", help="Why it is forced. Recorded with your name.")
@click.option("--already", metavar="REV", help="Only record that this commit merged it.")
@trust_option
@json_option
def command(
    mission: str | None,
    force: bool,
    reason: str | None,
    already: str | None,
    trust: bool,
    as_json: bool,
) -> None:
    """Merge a complete mission into its base.

    If the base has moved, the checks run on the merged result first. Your uncommitted work stays
    as it is.
    """
    if reason is not None and not force:
        raise click.UsageError("--reason goes with --force.")
    forced = (reason or "") if force else None
    here = project()
    with status_if_refused(here, mission, as_json):
        emit(merge(here, mission, forced, already, approver(trust)), as_json, brief)
