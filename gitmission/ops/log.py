"""`log`: a mission's events."""

from gitmission.git import history
from gitmission.git.history import Logged
from gitmission.ops.answers import remembered
from gitmission.ops.project import Project


def log(
    project: Project,
    mission: str | None = None,
    feature: str | None = None,
    last: int | None = None,
) -> list[Logged]:
    """Oldest first. With `feature`, only the events that concern it or its items."""
    question = f"log {(mission, feature)}"
    events = remembered(project, question, lambda: _events(project, mission, feature))
    return events[-last:] if last else events


def _events(project: Project, mission: str | None, feature: str | None) -> list[Logged]:
    from gitmission.ops import find

    if feature is None and "/" in (mission or "").removeprefix("mission/"):
        mission, feature = None, mission
    if feature is None:
        found = find.mission(project, mission)
        only = None
    else:
        named = f"{mission}/{feature}" if mission and "/" not in feature else feature
        found, only = find.feature(project, named)
    tip = project.record.tip() or ""
    events = history.events(project.repo, tip, found.id)
    if only:
        items = [item for item in found.items.values() if only.id in (item.feature, item.fix)]
        paths = [f"{found.id}/{path}" for path in (only.path, *(item.path for item in items))]
        changed = history.touching(project.repo, tip, paths)
        events = [e for e in events if e["commit"] in changed or only.id in e["features"]]
    return events
