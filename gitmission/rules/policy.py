"""Whether work runs in the foreground or the background, or a person is asked."""

from gitmission.model.base import Mode
from gitmission.model.settings import Policy


def mode(policy: Policy, name: str, role: str) -> Mode:
    """The rule for the name, else the rule for the type.

    `name` is a task's `--name`, else the agent's. A task's type is `subagent`.
    """
    kind = "subagent" if role == "task" else role
    return (
        policy.default_mode_by_agent_name.get(name)
        or policy.default_mode_by_agent_type.get(kind)
        or "foreground"
    )
