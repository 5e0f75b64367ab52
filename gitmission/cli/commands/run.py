from typing import Any

import click

from gitmission.cli import running
from gitmission.cli.common import mission_argument, project


@click.command("run")
@mission_argument
@running.run_options
def command(mission: str | None, background: bool | None, as_json: bool, **options: Any) -> None:
    """Build, check and validate a mission, as far as it goes without a person.

    Exits with 0 when it is complete, 1 when it is blocked and 3 when it is paused. Ctrl-C pauses
    at once and keeps the agents' work. In the background, it outlives the terminal.
    """
    running.go(project(), mission, running.asked(**options), background, as_json)
