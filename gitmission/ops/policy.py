"""The policy that holds for a project, and what it says of a run or a task."""

from gitmission.local import policy_file
from gitmission.model.base import Mode, Role
from gitmission.model.settings import Policy
from gitmission.ops.project import Project
from gitmission.rules import policy as rule
from gitmission.rules.staffing import agents_for


def policy(project: Project) -> Policy:
    return policy_file.beneath(project.settings.policy)


def mode(
    project: Project,
    role: Role,
    agent: str | None = None,
    name: str | None = None,
    flag: Mode | None = None,
) -> Mode:
    """`role` is `task` for a task and `worker` for a mission's run. With no policy: foreground."""
    if flag:
        return flag
    rules = policy(project)
    settings = project.settings
    if not name and rules.default_mode_by_agent_name:
        from gitmission.agents import registry

        named = agents_for(role, None, agent, settings)
        name = (named or registry.usable([], settings))[0]
    return rule.mode(rules, name or "", role)
