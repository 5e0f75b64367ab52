import sys

import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.sync import sync
from gitmission.views import sharing


@click.command("sync")
@click.argument("remote", required=False)
@json_option
def command(remote: str | None, as_json: bool) -> None:
    """Fetch, merge and push the record and each mission's branch. Nothing is ever forced.

    Exits with 1 when something needs a person, such as a conflict between two clones.
    """
    result = sync(project(), remote)
    emit(result, as_json, sharing.synced)
    sys.exit(1 if result["problems"] else 0)
