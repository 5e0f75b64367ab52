"""Merge two clones' copies of a mission.

What either did survives. Where both cannot stand, the one that keeps the gate shut does, and an
item holds the two versions until a person has looked.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from gitmission.model.mission import Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import (
    Attempt,
    Document,
    Feature,
    Head,
    Item,
    Judgement,
    Measured,
    Tip,
    Verdict,
)
from gitmission.rules import conflicts, three_way
from gitmission.rules.conflicts import Conflict
from gitmission.rules.plan import ring
from gitmission.rules.three_way import either, first_of, least, most

_STATES = ("merged", "cancelled", "paused", "blocked", "running", "planned", "complete")


def documents(mission: Mission | None) -> dict[str, Document]:
    """By path."""
    parts = [part for _, part in mission or () if part and part != Measured()]
    found = (d for part in parts for d in (part.values() if isinstance(part, dict) else [part]))
    return {document.path: document for document in found}


def merge(
    base: Mission | None,
    ours: Mission,
    theirs: Mission,
    at: str,
    tip: str | None = None,
    known: Iterable[Conflict] = (),
) -> Mission:
    """`tip` is where the mission's branch will be. `known` are conflicts in its other files."""
    merger = _Merger(tip, list(known))
    merged = three_way.keyed(documents(base), documents(ours), documents(theirs), merger.document)
    head = merged[ours.head.path]
    mission = merger.runnable(Mission(head=head).after(merged.values()), [ours, theirs])
    mission = mission.after(conflicts.item(mission, found, at) for found in merger.conflicts)
    if head.state == "complete" and not any(_same_work(mission, side) for side in (ours, theirs)):
        return mission.after([head.but(state="blocked")])
    return mission


def _same_work(mission: Mission, side: Mission) -> bool:
    return side.head.state == "complete" and documents(side) == documents(mission)


class _Merger:
    def __init__(self, tip: str | None, known: list[Conflict]) -> None:
        self.tip, self.conflicts = tip, known

    def clash(self, what: str, kept: Any, other: Any) -> Any:
        self.conflicts.append(Conflict(what, kept, other))
        return kept

    def fields(self, of: str, base: Any, one: Any, other: Any, **rules: three_way.Settle) -> Any:
        def clash(name: str, kept: Any, lost: Any) -> None:
            self.clash(f"the {name} of {of}", kept, lost)

        return three_way.fields(base, one, other, rules, clash)

    def document(self, base: Any, one: Any, other: Any) -> Any:
        match one, other:
            case (None, kept) | (kept, None):
                self.clash(f"whether to remove {kept.path}", "it", "its removal")
                return kept
            case Head(), _:
                return self.head(base, one, other)
            case Feature(), _:
                return self.feature(base, one, other)
            case Item(), _:
                return self.item(base, one, other)
            case Verdict(), _:
                kept, lost = sorted([one, other], key=lambda verdict: verdict.passed)
                differ = kept.passed != lost.passed
                return self.clash(f"the verdict of {one.validator}", kept, lost) if differ else kept
            case Tip(), _:
                return min(one, other, key=self._tip_rank(one.tree == other.tree))
            case Measured(), _:
                was = base.assertions if base else {}
                judged = three_way.keyed(was, one.assertions, other.assertions, _judgement)
                return Measured(assertions=judged)
        return self.fields(one.path, base, one, other)

    def _tip_rank(self, same_tree: bool) -> Any:
        """On one tree, a failure counts. Otherwise the one that the branch is at does."""
        return lambda tip: (same_tree and all(r.passed for r in tip.ran), tip.commit != self.tip)

    def head(self, base: Head | None, one: Head, other: Head) -> Head:
        if base is None and one.created != other.created:
            first, second = sorted([one, other], key=lambda head: head.created.at)
            self.clash(f"what {one.id} is, since each created it", first, second)
            shared = {"created": first.created, "start": first.start, "base": first.base}
            one = one.but(**shared)
            other = other.but(**shared)
        head: Head = self.fields(
            "the mission",
            base,
            one,
            other,
            state=first_of(*_STATES),
            reason=either,
            merge=lambda _, *both: min(filter(None, both), key=lambda m: (m.unapproved, m.by.at)),
            assertions=self.assertions,
        )
        if head.merge:  # one may have seen it undone while the other accepted it
            head = head.but(state="merged")
        source = one if one.state == head.state else other
        alone = one.state != other.state
        return head.but(reason=source.reason, stop_now=source.stop_now) if alone else head

    def assertions(self, *versions: list[Assertion] | None) -> list[Assertion]:
        def settle(base: Assertion | None, one: Any, other: Any) -> Any:
            if one and other:
                return self.fields(one.id, base, one, other)
            return self.clash(f"whether to remove {(one or other).id}", one or other, "its removal")

        base, one, other = ({a.id: a for a in version or []} for version in versions)
        merged = three_way.keyed(base, one, other, settle)
        return [merged[name] for name in one | other if name in merged]

    def feature(self, base: Feature | None, one: Feature, other: Feature) -> Feature:
        def status(was: str, first: str, second: str) -> str:
            kept = first_of("done", "pending", "cancelled", "failed")(was, first, second)
            if "cancelled" in (first, second) and kept != "cancelled":
                self.clash(f"the status of {one.id}", kept, "cancelled")
            return str(kept)

        def commits(was: list[str] | None, first: list[str], second: list[str]) -> list[str]:
            if set(first) - set(second) and set(second) - set(first):
                self.clash(f"the work of {one.id}, since each built it", [*first, *second], None)
            return three_way.entries(was, first, second)

        merged: Feature = self.fields(
            one.id,
            base,
            one,
            other,
            status=status,
            commits=commits,
            attempts=_attempts,
            position=least,
            **dict.fromkeys(["round", "forgiven", "undone"], most),
            **dict.fromkeys(["summary", "cancellation", "reverted"], either),
        )
        if merged.status == "done" and not any(_built(merged, side) for side in (one, other)):
            built = one if one.status == "done" else other
            asked = [[f.description, *f.verify] for f in (merged, built)]
            self.clash(f"{one.id}: one changed it while the other built it", *asked)
            return merged.but(status="pending", forgiven=merged.charged)
        return merged

    def item(self, base: Item | None, one: Item, other: Item) -> Item:
        merged: Item = self.fields(
            one.id,
            base,
            one,
            other,
            status=first_of("fixed", "open", "dismissed"),
            severity=first_of("blocking", "non_blocking", "suggestion"),
            raised=least,
            milestone=least,
            fix=either,
            dismissal=either,
        )
        if merged.status != "open" and not any(_ended(merged, side) for side in (one, other)):
            self.clash(f"{one.id}: one ended it while the other restated it", "open", merged)
            return merged.but(status="open", dismissal=None)
        signed = [side.dismissal for side in (one, other) if side.dismissal]
        known = (merged.dismissal, base and base.dismissal)
        also = [f"Also dismissed by {by.author}: {by.reason}" for by in signed if by not in known]
        return merged.but(detail="\n".join(filter(None, [merged.detail, *also])))

    def runnable(self, mission: Mission, sides: list[Mission]) -> Mission:
        """Two plans that are each sound can together lack a feature, or go round in a circle."""
        removed = {
            n: f for side in sides for n, f in side.features.items() if n not in mission.features
        }
        while wanted := _missing(mission, removed):
            for name in wanted:
                self.clash(f"whether to remove {name}, which is needed", "it", "its removal")
            mission = mission.after(removed.pop(name) for name in wanted)
        while circle := ring(mission.builders()):
            order = list(mission.features).index
            need, name = next((a, b) for a, b in pairwise(circle[::-1]) if order(a) >= order(b))
            feature = mission.features[name]
            needs = [other for other in feature.needs or [] if other != need]
            self.clash(f"what {name} needs, which came out circular", needs, feature.needs)
            mission = mission.after([feature.but(needs=needs)])
        return mission


def _attempts(_: object, one: list[Attempt], other: list[Attempt]) -> list[Attempt]:
    return sorted({a.task: a for a in one + other}.values(), key=lambda a: (a.ended, a.task))


def _judgement(_: object, one: Judgement | None, other: Judgement | None) -> Judgement | None:
    if one and other and (one.tree, one.asked) == (other.tree, other.asked):
        return min(one, other, key=lambda judgement: judgement.status == "passed")
    return max(filter(None, [one, other]), key=lambda judgement: judgement.at)


def _built(wanted: Feature, side: Feature) -> bool:
    same = side.description == wanted.description and set(wanted.verify) <= set(side.verify)
    return side.status == "done" and same


def _ended(item: Item, side: Item) -> bool:
    same = (side.description, side.severity) == (item.description, item.severity)
    return side.status == item.status and same


def _missing(mission: Mission, removed: dict[str, Feature]) -> list[str]:
    needed = {need for feature in mission.features.values() for need in feature.needs or []}
    return sorted(name for name in removed if name in needed or not mission.features)
