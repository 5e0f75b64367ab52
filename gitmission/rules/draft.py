"""Build one event out of several changes, each seeing those before it."""

import hashlib
from collections.abc import Container
from typing import Any

from gitmission.model.mission import Event, Mission
from gitmission.model.record import Document, Feature, Item
from gitmission.model.text import one_line


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


class Draft:
    def __init__(self, mission: Mission, at: str) -> None:
        self.mission = mission
        self.at = at
        self._documents: dict[str, Document] = {}

    def put(self, *documents: Document) -> None:
        self._documents.update({document.path: document for document in documents})
        self.mission = self.mission.after(documents)

    def event(self, subject: str) -> Event:
        return Event(subject, list(self._documents.values()))

    def fresh_id(self, prefix: str, taken: Container[str], *seed: object) -> str:
        """Drawn from the moment and the content, so that two clones make different ids."""
        drawn = digest(self.mission.id, self.at, *seed)
        names = (f"{prefix}-{drawn[:size]}" for size in range(6, len(drawn)))
        return next(name for name in names if name not in taken)

    def add_item(self, feature: Feature | None, **fields: Any) -> Item:
        """Open an item, or restate the open one that says the same."""
        fields = {
            "feature": feature and feature.id,
            "milestone": feature.milestone if feature else first_milestone(self.mission),
            **fields,
        }
        for item in self.mission.open_items():
            if (item.feature, item.description) == (fields["feature"], fields["description"]):
                # Its own feature was to settle it, and has said it again instead.
                item = item.but(**{"fix": None if item.fix == item.feature else item.fix, **fields})
                break
        else:
            name = self.fresh_id("i", self.mission.items, fields)
            item = Item(id=name, raised=self.at, **fields)
        self.put(item)
        return item

    def close_item(self, item: Item) -> None:
        """Store an item that has ended, and cancel a fix that it leaves with nothing to do."""
        self.put(item)
        fix = self.mission.features.get(item.fix or "")
        unfinished = fix and fix.kind == "fix" and fix.status in ("pending", "failed")
        if fix and unfinished and all(other.fix != fix.id for other in self.mission.open_items()):
            self.put(fix.but(status="cancelled"))

    def settle(self, kind: str, command: str) -> None:
        """A command that now passes ends its item, and the fix that has nothing left to do."""
        for item in self.mission.open_items():
            if (item.kind, item.command) == (kind, command):
                self.close_item(item.but(status="fixed"))

    def add_fix(self, items: list[Item], round_: int, **fields: Any) -> Feature:
        """One feature that settles these items when it lands."""
        raisers = [self.mission.features.get(item.feature or "") for item in items]
        defaults = {
            "description": _fixing(items),
            "milestone": items[0].milestone,
            "needs": sorted({f.id for f in raisers if f and f.builds and f.status == "pending"}),
            "verify": _proofs(items),
        }
        fix = Feature(
            id=self.fresh_id("fix", self.mission.features, [item.id for item in items]),
            kind="fix",
            position=self.mission.next_position(),
            round=round_,
            **{**defaults, **fields},
        )
        self.put(fix, *(item.but(fix=fix.id, status="open", dismissal=None) for item in items))
        return fix

    def widen_fix(self, fix: Feature, items: list[Item]) -> None:
        self.put(*(item.but(fix=fix.id) for item in items if not item.fix))
        own = [item for item in self.mission.open_items() if item.fix == fix.id]
        self.put(fix.but(description=_fixing(own), verify=sorted({*fix.verify, *_proofs(own)})))

    def fix_within_limit(self, items: list[Item], round_: int, limit: int) -> None:
        """Past the limit the items wait for a person, whose `fix` is worth one more round."""
        if (unassigned := [item for item in items if not item.fix]) and round_ <= limit:
            self.add_fix(unassigned, round_)


def _proofs(items: list[Item]) -> list[str]:
    return sorted({item.command for item in items if item.command and item.kind != "flaky"})


def _fixing(items: list[Item]) -> str:
    more = f" (and {len(items) - 1} more)" if len(items) > 1 else ""
    return f"Fix: {one_line(items[0].description, 300)}{more}"


def first_milestone(mission: Mission) -> str:
    return next(iter(mission.features.values())).milestone


def last_round(mission: Mission, milestone: str) -> int:
    return max((f.round for f in mission.features.values() if f.milestone == milestone), default=1)
