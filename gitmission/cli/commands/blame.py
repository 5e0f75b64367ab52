from pathlib import Path

import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.blame import blame
from gitmission.views import history


@click.command("blame")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--rev", "revision", metavar="REV", help="The file as it is in this revision.")
@click.option("-L", "ranges", multiple=True, metavar="START,END", help="Only these lines.")
@json_option
def command(file: Path, revision: str | None, ranges: tuple[str, ...], as_json: bool) -> None:
    """Trace the lines of FILE to features: the task, summary and assertions of each."""
    emit(blame(project(), file.absolute(), revision, ranges), as_json, history.blame)
