"""What a pull request's reviewers and its CI said, as items."""

from collections.abc import Collection
from typing import NamedTuple

from gitmission.model.mission import Event, Mission
from gitmission.model.record import Item
from gitmission.model.text import clip, listing, one_line, printable
from gitmission.rules.draft import Draft, digest
from gitmission.rules.steering import reopened
from gitmission.rules.validation import milestones

MAX_DETAIL = 8000


class Remark(NamedTuple):
    origin: str
    blocking: bool
    description: str
    detail: str


def comment(url: str, author: str, place: str, body: str, blocking: bool = False) -> Remark:
    """The text is quoted, so that an agent can tell it from its instructions."""
    quoted = "".join(f"> {line}\n" for line in printable(clip(body, MAX_DETAIL)).splitlines())
    about = f"{author} on {place}" if place else author
    said = one_line(body, 300) or "changes requested"
    return Remark(url, blocking, f"Review by {about}: {said}", f"They wrote:\n{quoted}{url}")


def failed_check(name: str, commit: str, said: str) -> Remark:
    description = f"The CI check {one_line(name, 100)} failed on {commit[:8]}"
    return Remark(f"{_of_check(name)}{commit}", True, description, clip(said, MAX_DETAIL))


def _of_check(name: str) -> str:
    return f"check {digest(name)[:12]} on "


def item_id(origin: str) -> str:
    """The same in every clone that watches."""
    return f"i-{digest(origin)[:8]}"


def take_up(
    mission: Mission, remarks: list[Remark], passing: Collection[str], commit: str, at: str
) -> Event | None:
    """Raise each remark once. `passing` are the checks that passed on `commit`."""
    if mission.head.ended:
        return None
    unsettled = {i.origin: i for i in mission.open_items() if i.kind == "review" and i.origin}
    failing = tuple(o.removesuffix(o.split()[-1]) for o in unsettled if o.startswith("check "))
    new = [
        remark
        for remark in remarks
        if item_id(remark.origin) not in mission.items and not remark.origin.startswith(failing)
    ]
    passed = tuple(map(_of_check, passing))
    mended = [i for o, i in unsettled.items() if o.startswith(passed) and not o.endswith(commit)]
    draft = reopened(mission, at) if new else Draft(mission, at)
    for item in mended:
        draft.close_item(item.but(status="fixed"))
    raised = [_item(remark, milestones(mission)[-1].name, at) for remark in new]
    draft.put(*raised)
    done = {"raise": raised, "CI now passes for": mended}
    said = [f"{verb} {listing([i.id for i in items])}" for verb, items in done.items() if items]
    return draft.event(f"pull request: {'; '.join(said)}") if said else None


def _item(remark: Remark, milestone: str, at: str) -> Item:
    return Item(
        id=item_id(remark.origin),
        kind="review",
        severity="blocking" if remark.blocking else "non_blocking",
        description=remark.description,
        detail=remark.detail,
        milestone=milestone,
        raised=at,
        origin=remark.origin,
    )
