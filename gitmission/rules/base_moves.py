"""What a mission does about a base that has moved on without it."""

from gitmission.model.mission import Event, Mission
from gitmission.model.record import Ran
from gitmission.model.text import listing
from gitmission.rules.attempts import failure_of
from gitmission.rules.draft import Draft, last_round
from gitmission.rules.steering import reopened
from gitmission.rules.validation import milestones


def already_known(mission: Mission, base_tip: str) -> bool:
    """A clash with the base is being dealt with, or a person has dismissed this very one."""
    return any(
        item.kind == "base"
        and (item.status == "open" or (item.status, item.origin) == ("dismissed", base_tip))
        for item in mission.items.values()
    )


def conflict(mission: Mission, base_tip: str, paths: list[str], at: str) -> Event | None:
    if already_known(mission, base_tip):
        return None
    draft = reopened(mission, at)
    base = mission.head.base
    _merge_in(draft, base_tip, f"{base} has moved, and conflicts in {listing(paths)}")
    return draft.event(f"{base} conflicts in {listing(paths)}; add a fix that merges it")


def breakage(mission: Mission, base_tip: str, ran: Ran, at: str) -> Event | None:
    """The two merge cleanly, and a check fails on the result."""
    if already_known(mission, base_tip):
        return None
    draft = reopened(mission, at)
    base = mission.head.base
    _merge_in(draft, base_tip, f"merged with {base}, {failure_of(ran)}", ran.output)
    return draft.event(f"a check fails once merged with {base}; add a fix that merges it")


def awaited_merges(mission: Mission) -> dict[str, str]:
    """Each open clash that no person has taken, with the commit of the base that it is with."""
    found = {}
    for item in mission.open_items():
        fix = mission.features.get(item.fix or "")
        if item.kind == "base" and fix and fix.merges and not fix.taken_by:
            found[item.id] = fix.merges
    return found


def lapsed(mission: Mission, names: list[str], at: str) -> Event | None:
    """These clashes are past. If the base has another, that is found as the first was."""
    if not (names := [name for name in awaited_merges(mission) if name in names]):
        return None
    draft = Draft(mission, at)
    for name in names:
        draft.close_item(mission.items[name].but(status="fixed"))
    return draft.event(f"{listing(names)} is past: {mission.head.base} or the branch has changed")


def _merge_in(draft: Draft, base_tip: str, description: str, detail: str = "") -> None:
    milestone = milestones(draft.mission)[-1].name
    item = draft.add_item(
        None,
        kind="base",
        severity="blocking",
        description=description,
        detail=detail,
        milestone=milestone,
        origin=base_tip,
    )
    draft.add_fix(
        [item],
        last_round(draft.mission, milestone),
        description=f"Merge {draft.mission.head.base} into the mission",
        merges=base_tip,
    )
