import sys

import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.clean import clean
from gitmission.views.housekeeping import cleaned


@click.command("clean")
@json_option
def command(as_json: bool) -> None:
    """Remove idle worktrees, and archive the branches of finished missions.

    Whatever an agent left is committed first, and the branches' commits stay reachable under
    refs/mission-kept. Logs over 30 days old are removed. Exits with 1 if something had to be left.
    """
    done = clean(project())
    emit(done, as_json, cleaned)
    sys.exit(1 if done["left"] else 0)
