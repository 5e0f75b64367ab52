from typing import Any

import click

from gitmission.cli import mode, running
from gitmission.cli.common import mission_argument, project
from gitmission.ops import find, pause


@click.command("resume")
@mission_argument
@running.run_options
def command(mission: str | None, background: bool | None, as_json: bool, **options: Any) -> None:
    """Go on with a paused mission: `run`, with the last run's options where you give none.

    If that run is still letting attempts finish, it carries on instead.
    """
    here = project()
    asked = running.asked(**options)
    name = find.mission_id(here, mission)
    if started := pause.wake(here, name, asked):
        mode.announce(started, f"status {name} --watch")
    else:
        running.go(here, name, pause.as_before(here, name, asked), background, as_json)
