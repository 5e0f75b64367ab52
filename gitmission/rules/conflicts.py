"""What two clones did that cannot both stand. Each is an item, which shuts the gate."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from gitmission.model.mission import Event, Mission
from gitmission.model.names import mission_branch
from gitmission.model.record import Item
from gitmission.model.text import listing
from gitmission.rules.draft import digest, first_milestone
from gitmission.rules.steering import reopened

_BRANCHES = "branches "


class Conflict(NamedTuple):
    what: str
    kept: Any
    other: Any


def item(mission: Mission, conflict: Conflict, at: str) -> Item:
    detail = (
        f"The record now has: {_shown(conflict.kept)}\nThe other version: {_shown(conflict.other)}"
    )
    return _item(mission, f"Two clones disagree on {conflict.what}", detail, at)


def _shown(value: Any) -> str:
    if isinstance(value, BaseModel):
        return value.model_dump_json(exclude_defaults=True)
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    return "(none)" if value is None else str(value)


def _item(mission: Mission, description: str, detail: str, at: str) -> Item:
    """Its id is the same in whichever clone finds the conflict."""
    return Item(
        id=f"i-{digest(mission.id, description, detail)[:8]}",
        kind="conflict",
        severity="blocking",
        description=description,
        detail=detail,
        milestone=first_milestone(mission),
        raised=at,
    )


def diverged(
    mission: Mission, tips: tuple[str, str], remote: str, paths: list[str], at: str
) -> Event | None:
    """The mission's branch has gone two ways, here and on the remote, that git cannot merge."""
    if open_divergences(mission):
        return None
    draft = reopened(mission, at)
    branch = mission_branch(mission.id)
    detail = (
        f"One is at {tips[0]}, the other at {tips[1]}. In the clone that has both:\n"
        f"git switch {branch} && git merge {remote}/{branch}\n"
        "Resolve, commit, `git switch -`, then: git mission sync"
    )
    found = _item(mission, f"Two clones changed {listing(paths)} on {branch}", detail, at)
    draft.put(found.but(origin=_BRANCHES + " ".join(tips)))
    return draft.event(f"{branch} conflicts with {remote}'s in {listing(paths)}")


def open_divergences(mission: Mission) -> dict[str, list[str]]:
    """By item, the two commits that the branch must hold for it to be settled."""
    return {
        found.id: found.origin.removeprefix(_BRANCHES).split()
        for found in mission.open_items()
        if found.kind == "conflict" and found.origin and found.origin.startswith(_BRANCHES)
    }


def converged(mission: Mission, name: str) -> Event:
    return Event(f"settle {name}: both sides are merged", [mission.items[name].but(status="fixed")])
