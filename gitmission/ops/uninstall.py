"""`uninstall`: take out all that we put into the repository, but for the record."""

from gitmission.ops import hooks, install
from gitmission.ops.caller import refuse_mission_agents
from gitmission.ops.project import Project


def uninstall(project: Project) -> list[str]:
    """Returns what was removed."""
    refuse_mission_agents(project.repo)
    return install.remove(project) + hooks.remove(project)
