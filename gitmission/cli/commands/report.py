import importlib

import click

from gitmission.cli.common import emit, json_option, mission_argument, project
from gitmission.ops.report import report


@click.command("report")
@mission_argument
@click.option(
    "--format",
    "form",
    type=click.Choice(["md", "html"], case_sensitive=False),
    default="md",
    help="Markdown that fits a pull request (the default), or one HTML file with everything.",
)
@json_option
def command(mission: str | None, form: str, as_json: bool) -> None:
    """Write a mission up for a reviewer: the verdict, what needs a human eye, the evidence.

    \b
    git mission report --format html >report.html
    """
    result = report(project(), mission)
    if as_json:
        emit(result, as_json, lambda _: [])
    else:
        view = importlib.import_module(f"gitmission.views.report.{form}")
        click.echo(view.render(result).encode(), nl=False)
