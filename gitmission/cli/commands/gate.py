import sys

import click

from gitmission.cli.common import emit, interactive, json_option, project
from gitmission.cli.completion import missions, offering
from gitmission.cli.trust import approver, trust_option
from gitmission.ops.gate import gate
from gitmission.views.gate import ruling


@click.command("gate")
@click.argument(
    "target", metavar="[MISSION|REV]", required=False, shell_complete=offering(missions)
)
@click.option("--recheck", is_flag=True, help="Run the checks and the mission's commands again.")
@click.option("--base", metavar="BRANCH", help="The branch that REV is to be merged into.")
@trust_option
@json_option
def command(
    target: str | None, recheck: bool, base: str | None, trust: bool, as_json: bool
) -> None:
    """Say whether a mission or a revision may be merged. Exits with 1 if not.

    --recheck runs the revision's code and the mission's commands. Those that came from another
    clone need your approval, except in a CI job's fresh clone.
    """
    result = gate(project(), target, recheck, base, approver(trust), not interactive())
    emit(result, as_json, ruling)
    sys.exit(0 if result["open"] else 1)
