from pathlib import Path

import click

from gitmission.cli.common import emit, feature_argument, json_option, project, read_file
from gitmission.model.document import MAX_HANDOFF
from gitmission.model.handoff import Handoff, read_handoff
from gitmission.ops.take import handoff
from gitmission.views.status import brief


@click.command("handoff")
@feature_argument
@click.option("--file", metavar="HANDOFF", help="A handoff as an agent writes it. `-` is stdin.")
@click.option("-m", "--summary", help="In place of a file: what you built, all of it done.")
@json_option
def command(feature: str, file: str | None, summary: str | None, as_json: bool) -> None:
    """Hand in a feature that you took. It lands if it passes the same checks as an agent's work.

    What is in its worktree is committed for you.
    """
    if file and summary is None:
        said = read_handoff(*read_file(file, MAX_HANDOFF))
    elif summary and summary.strip() and not file:
        said = Handoff(outcome="success", summary=summary)
    else:
        raise click.UsageError("Give either --file HANDOFF or -m SUMMARY.")
    emit(handoff(project(), feature, said, Path(file) if file else None), as_json, brief)
