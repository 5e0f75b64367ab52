"""`show` and `items`: the detail behind a line of `status`."""

from typing import TYPE_CHECKING, Any, cast

from gitmission.model.detail import FeatureDetail, ItemDetail
from gitmission.model.names import work_branch
from gitmission.ops.answers import remembered
from gitmission.ops.project import Project
from gitmission.ops.status import status

if TYPE_CHECKING:
    from gitmission.model.record import Item


def show(project: Project, feature: str) -> FeatureDetail:
    """A feature with its attempts: what each agent claimed, beside what we measured."""
    found = remembered(project, f"show {feature}", lambda: _recorded(project, feature))
    rows = status(project, found["mission"])["features"]
    branch = work_branch(found["mission"], found["id"])
    row = next(row for row in rows if row["id"] == found["id"])
    kept = branch if project.repo.branch_tip(branch) else None
    return cast(FeatureDetail, {**found, **row, "branch": kept})


def _recorded(project: Project, feature: str) -> dict[str, Any]:
    from gitmission.ops import find

    mission, found = find.feature(project, feature)
    accounts = project.record.accounts(mission.id, [(found.id, a.task) for a in found.attempts])
    told = {account.task: account.model_dump(mode="json") for account in accounts}
    verdict = mission.verdicts.get(found.id)
    return {
        "mission": mission.id,
        **found.model_dump(mode="json", exclude={"attempts", "position", "forgiven"}),
        "usage": found.usage().model_dump(),
        "history": [told.get(a.task, {}) | a.model_dump(mode="json") for a in found.attempts],
        "verdict": verdict.model_dump(mode="json") if verdict else None,
        "items": [
            _detail(mission.id, i) for i in mission.items.values() if found.id in (i.feature, i.fix)
        ],
    }


def items(project: Project, mission: str | None = None, every: bool = False) -> list[ItemDetail]:
    """The open items. With `every`, the fixed and dismissed ones too."""

    def answer() -> list[ItemDetail]:
        from gitmission.ops import find

        found = find.mission(project, mission)
        return [_detail(found.id, item) for item in found.items.values()]

    rows = remembered(project, f"items {mission or ''}", answer)
    return [row for row in rows if every or row["status"] == "open"]


def _detail(mission: str, item: "Item") -> ItemDetail:
    stored = item.model_dump(mode="json")
    return cast(ItemDetail, {"mission": mission, **stored, "feature": item.feature or ""})
