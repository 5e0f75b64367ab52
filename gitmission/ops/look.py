"""`show` and `items`: the detail behind a line of `status`."""

from typing import Any

from gitmission.model.names import work_branch
from gitmission.model.record import Usage
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.ops.status import status


def show(project: Project, feature: str) -> dict[str, Any]:
    """A feature with its attempts: what each agent claimed, beside what we measured."""
    mission, found = find.feature(project, feature)
    row = next(row for row in status(project, mission.id)["features"] if row["id"] == found.id)
    accounts = project.record.accounts(mission.id, [(found.id, a.task) for a in found.attempts])
    told = {account.task: account.model_dump(mode="json") for account in accounts}
    branch, verdict = work_branch(mission.id, found.id), mission.verdicts.get(found.id)
    return {
        "mission": mission.id,
        **found.model_dump(mode="json", exclude={"attempts", "position", "forgiven"}),
        **row,
        "usage": Usage.total([attempt.usage for attempt in found.attempts]).model_dump(),
        "branch": branch if project.repo.branch_tip(branch) else None,
        "history": [told.get(a.task, {}) | a.model_dump(mode="json") for a in found.attempts],
        "verdict": verdict.model_dump(mode="json") if verdict else None,
        "items": [
            i.model_dump(mode="json")
            for i in mission.items.values()
            if found.id in (i.feature, i.fix)
        ],
    }


def items(
    project: Project, mission: str | None = None, every: bool = False
) -> list[dict[str, Any]]:
    """The open items. With `every`, the fixed and dismissed ones too."""
    found = find.mission(project, mission)
    chosen = found.items.values() if every else found.open_items()
    return [{"mission": found.id, **item.model_dump(mode="json")} for item in chosen]
