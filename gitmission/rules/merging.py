"""How the record tells that a mission's work has reached its base."""

from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.record import Merge, Signature
from gitmission.model.status import BlockerRow
from gitmission.model.text import count, one_line
from gitmission.rules import gate


def by_others(
    mission: Mission, branch: Branch | None, commit: str, who: str, seen: Signature
) -> Merge:
    """A merge that we did not make. Whatever blocked it then, nobody has approved.

    `who` made it, if that is known. Otherwise it goes under the name of whoever saw it.
    """
    past = [blocker.message for blocker in gate.blockers(mission, branch)]
    by = seen.but(author=who or seen.author, agent=False)
    return Merge(commit=commit, by=by, forced_past=past, unapproved=bool(past))


def merged(mission: Mission, merge: Merge, how: str = "") -> Event | None:
    """A merge is recorded once. Only a person's reason may follow, for one that had none."""
    earlier = mission.head.merge
    if earlier and (merge.unapproved or not earlier.unapproved):
        return None
    subject = f"merged into {mission.head.base} {how}".strip()
    if merge.forced_past:
        subject += f" past {count(len(merge.forced_past), 'blocker')}"
        subject += f": {one_line(merge.by.reason, 100)}" if merge.by.reason else ""
    return Event(
        subject, [mission.head.but(state="merged", reason="", stop_now=False, merge=merge)]
    )


def undone(mission: Mission) -> Event | None:
    """A merge that nobody approved is not final: once off the base again, the mission goes on."""
    if not (mission.head.merge and mission.head.merge.unapproved):
        return None
    head = mission.head.but(state="blocked", merge=None)
    return Event(f"no longer on {head.base}, so it goes on", [head])


def warnings(mission: Mission) -> list[str]:
    if not (merge := mission.head.merge) or not merge.forced_past:
        return []
    past = f"{count(len(merge.forced_past), 'blocker')} stood ({one_line(merge.forced_past[0])})"
    if merge.unapproved:
        choice = f"Reset {mission.head.base} to go on with it, or accept that with:"
        return [f"This mission got past the gate while {past}. {choice} {_accept(mission)}"]
    return [f"{merge.by.author} forced the merge while {past}: {one_line(merge.by.reason)}"]


def entry_blockers(mission: Mission, branch: Branch | None) -> list[BlockerRow]:
    """What keeps the work out of a branch: the gate's blockers.

    A merge that got past the hooks keeps its blockers, so that a push or CI still refuses it.
    """
    if (merge := mission.head.merge) and merge.unapproved:
        step = _accept(mission)
        return [BlockerRow(code="feature", message=past, next=step) for past in merge.forced_past]
    return [blocker.row() for blocker in gate.blockers(mission, branch)]


def _accept(mission: Mission) -> str:
    return f"git mission merge {mission.id} --force --reason TEXT"


def claims(mission: Mission, commands: bool) -> list[str]:
    """What the gate takes from the record. `commands` says whether their results are among it."""
    head = mission.head
    landed = sum(f.status == "done" and bool(f.attempts) for f in mission.builders())
    judged = [a for a in head.assertions if commands or not a.run]
    dismissed = sum(item.status == "dismissed" for item in mission.items.values())
    parts = [f"{count(landed, 'feature')} landed"]
    if commands:
        parts.append(f"the results of {count(len(head.checks), 'check')}")
    if head.validators:
        parts.append(f"the verdicts of {' and '.join(head.validators)}")
    if judged:
        parts.append(count(len(judged), "assertion"))
    if dismissed:
        parts.append(count(dismissed, "dismissed item"))
    return [f"{mission.id}: {', '.join(parts)}", *warnings(mission)]
