import sys

import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.pr import pr
from gitmission.views import sharing


@click.command("pr")
@mission_argument
@click.option("--watch", is_flag=True, help="Go on until it is merged or closed.")
@click.option(
    "--interval",
    type=click.FloatRange(0.05, 3600),
    default=15,
    metavar="SECONDS",
    help="Between polls, 15 by default. It grows while nothing happens.",
)
@click.option("--remote", metavar="NAME", help="The remote that is on GitHub.")
@json_option
def command(
    mission: str | None, watch: bool, interval: float, remote: str | None, as_json: bool
) -> None:
    """Sync, then open or update the mission's pull request on GitHub, through `gh`.

    It holds the report, and is a draft while the gate is shut. A failed CI check, or a review
    comment from someone with write access, becomes an item.
    """
    result = pr(project(), sharing.describe, mission, remote, interval if watch else None)
    emit(result, as_json, sharing.pull_request)
    sys.exit(1 if result["problems"] or result["state"] == "closed" else 0)
