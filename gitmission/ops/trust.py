"""Commands that came from another clone run only once someone here has approved them."""

from collections.abc import Callable

from gitmission.errors import Refused
from gitmission.local import marks
from gitmission.model.mission import Mission
from gitmission.ops.project import Project
from gitmission.rules import plan

Approve = Callable[[list[str]], bool]
"""Is shown the commands that are new here, and says whether they may run."""


def require_approved(
    project: Project, mission: Mission, approve: Approve | None, verb: str = "run"
) -> None:
    approved = marks.approved(project.repo.local, mission.id)
    commands = plan.commands_of(mission)
    if not (new := [command for command in commands if command not in approved]):
        return
    foreign = [command for command in new if command not in project.settings.checks]
    require_yes(mission.id, foreign, approve, f"{verb} {mission.id}")
    approved.add(new)


def require_yes(mission: str, foreign: list[str], approve: Approve | None, asked: str) -> None:
    """`asked` is the command that wants to run them."""
    if foreign and not (approve and approve(foreign)):
        shown = "".join(f"\n  {command!r}" for command in foreign)
        raise Refused(
            f"{mission} has commands that came from another clone or an import:{shown}",
            f"If they may run on this machine: git mission {asked} --trust",
        )
