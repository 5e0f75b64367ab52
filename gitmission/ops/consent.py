"""The question to put to a person, where an agent wants what only a person may do."""

from gitmission.model.text import one_line
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.rules import steering


def to_dismiss(project: Project, items: list[str], reason: str) -> str | None:
    found = [
        project.record.load(mission).items[name]
        for mission, names in find.items(project, items).items()
        for name in names
    ]
    if all(steering.agent_may_dismiss(item) or item.status != "open" for item in found):
        return None
    lines = "".join(f"\n- {i.id} ({i.severity}): {one_line(i.description, 400)}" for i in found)
    return f"Dismiss without a fix?{lines}\n{_because(reason)}"


def to_cancel(project: Project, target: str, reason: str) -> str | None:
    mission, feature = find.target(project, target)
    if steering.agent_may_cancel(mission):
        return None
    if feature:
        what = f"{mission.id}/{feature.id} ({one_line(feature.description, 400)})"
        return f"Cancel {what}? The mission can then complete without it.\n{_because(reason)}"
    what = f"the mission {mission.id} ({one_line(mission.head.title)})"
    return f"Cancel {what}? This is final.\n{_because(reason)}"


def _because(reason: str) -> str:
    return f"The agent's reason: {one_line(reason, 2000)}"
