import sys

import click

from gitmission.cli.common import emit, json_option, project
from gitmission.ops.doctor import doctor
from gitmission.views.doctor import diagnosis


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Apply the fixes that cannot lose work.")
@json_option
def command(fix: bool, as_json: bool) -> None:
    """Check the set-up, and say how to fix each fault.

    Looks at git, the settings, the record, the hooks, each agent, and leftover processes and
    worktrees. Exits with 1 while a fault remains.
    """
    found = doctor(project(), fix)
    emit(found, as_json, diagnosis)
    sys.exit(0 if found["ok"] else 1)
