"""A person's decisions about a mission: what each may change, and what follows from it."""

from gitmission.errors import Refused
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.record import Feature, Item, Signature, State
from gitmission.model.text import listing, one_line
from gitmission.rules.draft import Draft, last_round


def require_unfinished(mission: Mission) -> None:
    if mission.head.ended:
        raise Refused(
            f"{mission.id} is {mission.head.state}, which is final.",
            "Start a new mission with: git mission create PLAN",
        )


def set_state(
    mission: Mission, state: State, reason: str = "", stop_now: bool = False
) -> Event | None:
    require_unfinished(mission)
    head = mission.head.but(state=state, reason=reason, stop_now=stop_now)
    subject = f"{state}: {one_line(reason, 100)}" if reason else state
    return None if head == mission.head else Event(subject, [head])


def reopened(mission: Mission, at: str) -> Draft:
    """A draft for a change that gives the mission more to do."""
    require_unfinished(mission)
    draft = Draft(mission, at)
    if mission.head.state == "complete":
        draft.put(mission.head.but(state="blocked"))
    return draft


def agent_may_dismiss(item: Item) -> bool:
    return (item.kind, item.severity) == ("issue", "non_blocking")


def agent_may_cancel(mission: Mission) -> bool:
    """Only an agent's own plan that has not started: nobody is relying on it yet."""
    return mission.head.state == "planned" and mission.head.created.agent


def dismiss(mission: Mission, names: list[str], by: Signature) -> Event:
    require_unfinished(mission)
    draft = Draft(mission, by.at)
    for item in (mission.items[name] for name in names):
        _require_status(item, "open")
        if by.agent and not agent_may_dismiss(item):
            raise Refused(
                f"Only a person can dismiss {item.id}: an agent may dismiss non-blocking issues.",
                f"Ask the user to run: git mission dismiss {item.id} --reason TEXT",
            )
        draft.close_item(item.but(status="dismissed", dismissal=by))
    return draft.event(f"dismiss {listing(names)}: {one_line(by.reason, 100)}")


def fix(mission: Mission, names: list[str], base_tip: str, at: str) -> Event:
    """One fix feature for each milestone's items. It is granted whatever the round."""
    draft = reopened(mission, at)
    groups: dict[tuple[str, str], list[Item]] = {}
    for item in (mission.items[name] for name in names):
        _require_status(item, "open", "dismissed")
        fixing = mission.features.get(item.fix or "")
        if item.status == "open" and fixing and fixing.status in ("pending", "failed"):
            verb = "run" if fixing.status == "pending" else "retry"
            target = mission.id if verb == "run" else f"{mission.id}/{fixing.id}"
            raise Refused(
                f"{fixing.id} is already meant to fix {item.id}.",
                f"Go on with: git mission {verb} {target}",
            )
        apart = item.kind if item.kind in ("check", "base") else ""
        groups.setdefault((item.milestone, apart), []).append(item)
    fixes = [
        draft.add_fix(
            items, last_round(mission, milestone), merges=base_tip if kind == "base" else None
        )
        for (milestone, kind), items in groups.items()
    ]
    return draft.event(f"add {listing([feature.id for feature in fixes])} for {listing(names)}")


def _require_status(item: Item, *allowed: str) -> None:
    if item.status not in allowed:
        raise Refused(f"{item.id} is already {item.status}.", "See what is open: git mission items")


def retry(mission: Mission, branch: Branch | None, name: str, note: str, at: str) -> Event:
    """A fresh allowance of attempts. For a validator that ran out of rounds, one more round."""
    draft = reopened(mission, at)
    feature = mission.features[name]
    notes = [*feature.notes, note] if note else feature.notes
    if feature.builds and feature.status == "done" and not (branch and name in branch.lost):
        raise Refused(
            f"{name} has landed, so there is nothing to retry.",
            f"Undo it with: git mission revert {mission.id}/{name}",
        )
    findings = [i for i in mission.open_items() if i.feature == name and i.severity == "blocking"]
    if feature.status == "done" and (unassigned := [i for i in findings if not i.fix]):
        added = draft.add_fix(unassigned, feature.round + 1, notes=[note] if note else [])
        return draft.event(f"add {added.id}: one more round after {name}")
    _require_latest(mission, feature)
    again = feature.but(status="pending", taken_by=None, cancellation=None)
    draft.put(again.but(forgiven=feature.charged, notes=notes))
    return draft.event(f"retry {name}")


def _require_latest(mission: Mission, feature: Feature) -> None:
    same = (feature.kind, feature.milestone)
    last = [f for f in mission.features.values() if (f.kind, f.milestone) == same][-1]
    if not feature.builds and last.id != feature.id:
        raise Refused(
            f"{feature.id} has been followed by a later round.",
            f"Retry that one: git mission retry {mission.id}/{last.id}",
        )


def cancel_feature(mission: Mission, branch: Branch | None, name: str, by: Signature) -> Event:
    require_unfinished(mission)
    feature = mission.features[name]
    if feature.status == "cancelled":
        raise Refused(f"{name} is already cancelled.", f"See: git mission status {mission.id}")
    if feature.status == "done" and not (branch and name in branch.lost):
        step = f"revert {mission.id}/{name}" if feature.builds else f"items {mission.id}"
        raise Refused(f"{name} is done, so it cannot be cancelled.", f"Try: git mission {step}")
    cancelled = feature.but(status="cancelled", cancellation=by, contested=[], taken_by=None)
    return Event(f"cancel {name}", [cancelled])
