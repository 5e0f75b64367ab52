import importlib
import sys

import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.report import report
from gitmission.views.report import text


@click.command("report")
@mission_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "md", "html"], case_sensitive=False),
    help="Text (the default on a terminal), Markdown that fits a pull request (the default "
    "elsewhere), or one HTML file with everything.",
)
@json_option
def command(mission: str | None, form: str | None, as_json: bool) -> None:
    """Write a mission up for a reviewer: the verdict, what needs a human eye, the evidence.

    \b
    git mission report --format html >report.html
    """
    result = report(project(), mission)
    form = form or ("text" if sys.stdout.isatty() else "md")
    if as_json or form == "text":
        emit(result, as_json, text.lines)
    else:
        view = importlib.import_module(f"gitmission.views.report.{form}")
        click.echo(view.render(result).encode(), nl=False)
