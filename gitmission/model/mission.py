"""A mission as the rules see it, and the events that change it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict, Field

from gitmission.model.plan import Assertion
from gitmission.model.record import (
    Document,
    Feature,
    Head,
    Item,
    Measured,
    Ran,
    Tip,
    Triage,
    Usage,
    Verdict,
)


@dataclass
class Event:
    """One commit on the record: a subject, and only the files that change."""

    subject: str
    documents: list[Document] = field(default_factory=list)
    files: dict[str, bytes | None] = field(default_factory=dict)
    """Artifacts by their path below the mission's folder. None removes a file."""
    features: list[str] = field(default_factory=list)
    """Features that it concerns, besides those among the documents."""


@dataclass(frozen=True)
class Branch:
    """What git says of `mission/<id>`."""

    tip: str
    tree: str
    own: dict[str, str | None]
    """Commits that the base lacks, oldest first, each with the feature that its trailer names.
    A merge of the base that needed no resolution is not among them."""
    lost: frozenset[str] = frozenset()
    """Features that the record calls landed and whose work the branch lacks."""
    leaks: tuple[str, ...] = ()
    """Paths at which a commit that we did not land adds a secret."""
    reverts: frozenset[str] = frozenset()
    """Those of `own` that undo a feature, as the record has it."""
    behind: bool = False
    """What is `lost` may only never have been fetched."""


class Mission(BaseModel):
    """All of a mission's files but its handoffs and artifacts, which are read on demand."""

    model_config = ConfigDict(defer_build=True)

    head: Head
    features: dict[str, Feature] = Field(default_factory=dict)
    """In plan order; generated features follow."""
    items: dict[str, Item] = Field(default_factory=dict)
    verdicts: dict[str, Verdict] = Field(default_factory=dict)
    triages: dict[str, Triage] = Field(default_factory=dict)
    tip: Tip | None = None
    measured: Measured = Field(default_factory=Measured)

    @property
    def id(self) -> str:
        return self.head.id

    def usage(self) -> Usage:
        built = [a.usage for f in self.features.values() for a in f.attempts]
        return Usage.total(built + [triage.usage for triage in self.triages.values()])

    def open_items(self) -> list[Item]:
        return [item for item in self.items.values() if item.status == "open"]

    def builders(self) -> list[Feature]:
        """The planned features and the fixes: all but the validators."""
        return [feature for feature in self.features.values() if feature.builds]

    def checks_on(self, tree: str) -> list[Ran]:
        """The recorded results of the checks, if they were run on this very tree."""
        return self.tip.ran if self.tip and self.tip.tree == tree else []

    def assertions_of(self, feature: Feature) -> list[Assertion]:
        if not feature.fulfills:
            return []
        return [a for a in self.head.assertions if a.id in feature.fulfills]

    def attempts(self) -> list[tuple[str, str]]:
        """Each as its feature and its task, which name its handoff file."""
        return [(f.id, attempt.task) for f in self.features.values() for attempt in f.attempts]

    def next_position(self) -> int:
        return next(reversed(self.features.values())).position + 1 if self.features else 0

    def after(self, documents: Iterable[Document], removed: Iterable[str] = ()) -> "Mission":
        """The mission with these files written and those paths removed."""
        new = self.model_copy()
        new.features, new.items = dict(self.features), dict(self.items)
        new.verdicts, new.triages = dict(self.verdicts), dict(self.triages)
        moved = False
        for document in documents:
            match document:
                case Head():
                    new.head = document
                case Feature():
                    old = self.features.get(document.id)
                    moved = moved or old is None or old.position != document.position
                    new.features[document.id] = document
                case Item():
                    new.items[document.id] = document
                case Verdict():
                    new.verdicts[document.validator] = document
                case Triage():
                    new.triages[document.task] = document
                case Tip():
                    new.tip = document
                case Measured():
                    new.measured = document
        if gone := set(removed):
            new.features = {k: v for k, v in new.features.items() if v.path not in gone}
            new.items = {k: v for k, v in new.items.items() if v.path not in gone}
            new.verdicts = {k: v for k, v in new.verdicts.items() if v.path not in gone}
            new.triages = {k: v for k, v in new.triages.items() if v.path not in gone}
            new.tip = None if new.tip and new.tip.path in gone else new.tip
            new.measured = Measured() if new.measured.path in gone else new.measured
        if moved:
            new.features = dict(sorted(new.features.items(), key=lambda p: (p[1].position, p[0])))
        if len(new.items) > len(self.items):
            new.items = dict(sorted(new.items.items(), key=lambda p: (p[1].raised, p[0])))
        return new


def model_for(path: str) -> type[Document] | None:
    """The model of a file that `Mission` holds, by its path below the mission's folder."""
    whole: dict[str, type[Document]] = {
        "mission.yaml": Head,
        "tip.yaml": Tip,
        "validations/assertions.yaml": Measured,
    }
    folders: dict[str, type[Document]] = {
        "features": Feature,
        "items": Item,
        "validations": Verdict,
        "triage": Triage,
    }
    return whole.get(path) or folders.get(path.rpartition("/")[0])
