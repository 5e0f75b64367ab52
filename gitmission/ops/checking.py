"""Run commands on a commit outside any run, in a worktree of ours."""

from gitmission.agents.transcript import on_action
from gitmission.engine import environment
from gitmission.engine.executor import ThisMachine
from gitmission.engine.site import Line
from gitmission.errors import MissionError
from gitmission.model.job import CheckJob
from gitmission.model.names import new_id
from gitmission.model.record import Ran
from gitmission.model.settings import Settings
from gitmission.model.text import one_line
from gitmission.ops.project import Project


def run_on(
    project: Project, settings: Settings, mission: str, commit: str, commands: list[str]
) -> list[Ran]:
    """Every command runs, whatever the others gave."""
    if not commands:
        return []
    environment.require_redirect(project.checkout, [*settings.setup, *commands])
    listen = on_action(lambda text: project.note(f"running on {commit[:8]}: {one_line(text)}"))
    job = CheckJob(
        task=new_id("c"),
        settings=settings,
        mission=mission,
        commit=commit,
        commands=commands,
        optional=commands,
    )
    result = ThisMachine(project.repo).check(job, Line(listen))
    if result.fault:
        raise MissionError(result.fault.message, "Correct `setup`, then run the command again.")
    return result.ran
