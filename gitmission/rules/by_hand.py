"""A person builds a feature, or undoes one."""

from gitmission.errors import Refused
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.record import Feature, Signature
from gitmission.model.text import listing, one_line
from gitmission.rules import schedule
from gitmission.rules.steering import reopened, require_unfinished


def take(mission: Mission, name: str, by: Signature) -> Event | None:
    """No agent works on it from now on. Taking it again changes nothing."""
    draft = reopened(mission, by.at)
    feature = mission.features[name]
    full = f"{mission.id}/{name}"
    if not feature.builds:
        raise Refused(
            f"{name} is a validator, and its verdict has to come from a fresh agent.",
            f"Run it again with: git mission retry {full}",
        )
    if feature.status in ("done", "cancelled"):
        verb = "revert" if feature.status == "done" else "retry"
        raise Refused(f"{name} is {feature.status}.", f"First: git mission {verb} {full}")
    if feature.taken_by == by.author:
        return None
    if feature.taken_by:
        raise Refused(
            f"{name} was taken by {feature.taken_by}.", f"Free it with: git mission retry {full}"
        )
    draft.put(feature.but(status="pending", taken_by=by.author))
    return draft.event(f"{name} taken")


def give_back(mission: Mission, before: Feature, by: Signature) -> Event | None:
    """Undo `take`, unless the feature has landed or someone has decided otherwise since."""
    feature = mission.features.get(before.id)
    if not (feature and feature.status == "pending" and feature.taken_by == by.author):
        return None
    return Event(f"{feature.id} given back", [feature.but(status=before.status, taken_by=None)])


def require_may_hand_in(mission: Mission, feature: Feature) -> None:
    require_unfinished(mission)
    full = f"{mission.id}/{feature.id}"
    if not feature.taken_by:
        step = "take" if feature.status in ("pending", "failed") else "show"
        raise Refused(
            f"{feature.id} is {feature.status}, and nobody has taken it.",
            f"Try: git mission {step} {full}",
        )
    if waiting := next(other for f, other in schedule.waits(mission) if f.id == feature.id):
        raise Refused(
            f"{feature.id} waits for {waiting}, which has not landed. Your work stays as it is.",
            f"Hand it in after: git mission run {mission.id}",
        )


def to_undo(mission: Mission, branch: Branch, name: str) -> list[str]:
    """The feature's commits that still stand, oldest first. Trailers find them after a rebase."""
    require_unfinished(mission)
    feature = mission.features[name]
    show = f"See: git mission show {mission.id}/{name}"
    if not (feature.builds and (feature.status == "done" or feature.holds_commits)):
        raise Refused(f"Nothing of {name} is on the mission's branch to revert.", show)
    if feature.merges:
        raise Refused(f"{name} merged the base in, and undoing it would undo the base.", show)
    named = [commit for commit, owner in branch.own.items() if owner == name]
    standing = len(feature.commits) - feature.undone
    if name in branch.lost or (standing and not named):
        raise Refused(f"The commit of {name} is not among the mission's own any more.", show)
    return named[-standing:] if standing else []


def revert(mission: Mission, name: str, by: Signature) -> Event:
    """The feature counts as failed, so the gate stays shut until it is retried or cancelled."""
    draft = reopened(mission, by.at)
    feature = mission.features[name]
    why = f": {by.reason}" if by.reason else "."
    notes = [*feature.notes, f"This landed once, and was reverted{why}"]
    draft.put(feature.but(status="failed", reverted=by, undone=len(feature.commits), notes=notes))
    fixed = [item for item in mission.items.values() if (item.fix, item.status) == (name, "fixed")]
    draft.put(*(item.but(status="open") for item in fixed))
    dependants = schedule.dependants(mission, name)
    if landed := [other for other in dependants if mission.features[other].status == "done"]:
        said = f"{name} was reverted from under {listing(landed)}"
        draft.add_item(feature, kind="review", severity="non_blocking", description=said, fix=name)
    # A note voids an attempt that is under way, which was counting on the reverted work.
    under_way = [f for f, waiting in schedule.waits(mission) if not waiting and f.id in dependants]
    note = f"{name}, on which this builds, was reverted after it had first landed."
    draft.put(*(f.but(notes=[*f.notes, note]) for f in under_way))
    return draft.event(f"revert {name}" + (f": {one_line(by.reason, 100)}" if by.reason else ""))
