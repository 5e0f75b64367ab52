"""From Factory's files to a plan: take what is there, and say what is left out."""

import heapq
import re
from collections import defaultdict
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from gitmission.errors import BadInput
from gitmission.model.mission import Event
from gitmission.model.names import id_problem, slug
from gitmission.model.plan import DEFAULT_MILESTONE, Assertion, FeatureSpec, Plan
from gitmission.model.record import Feature
from gitmission.model.text import count, listing, one_line
from gitmission.rules.draft import digest
from gitmission.rules.factory import contract, exporting, steps
from gitmission.rules.factory.source import HINT, Source, SourceFeature
from gitmission.rules.plan import problems

_DONE = ("completed", "complete", "done")
_CANCELLED = ("cancelled", "canceled", "skipped")
_OPEN = ("pending", "in_progress", "")
_BOOKKEEPING = re.compile(r"\w*sessionids?")
_CONFIRM = """\
Confirm the features that were imported as completed.

Another tool recorded them as done, which nothing here has measured. Look for each in the code, \
and build whatever is missing or broken. If all is there, report success with `no_change`.

"""


@dataclass
class Imported:
    plan: Plan
    statuses: dict[str, str]
    """Each feature's, in the other tool."""
    notes: list[str]


def read(source: Source, contract_text: str, about: str, name: str) -> Imported:
    """`about` is `mission.md`, and `name` the folder's."""
    reader = _Reader(source)
    features = reader.features()
    features, assertions = reader.assertions(features, contract_text)
    fields = _described(source, about, name)
    plan = Plan(features=features, assertions=assertions, **fields)
    if source.exact is None or problems(plan):
        plan = plan.model_copy(update={"features": reader.ordered(features)})
    notes = [
        f"{what}: {listing(list(dict.fromkeys(names)))}" for what, names in reader.said.items()
    ]
    return Imported(plan, {name: _status(f) for name, f in reader.kept.items()}, notes)


def _status(feature: SourceFeature) -> str:
    return re.sub(r"[- ]", "_", feature.status.lower())


def title_of(about: str, name: str) -> str:
    heading = re.search(r"^#[ \t]+(?:mission[ \t]*:[ \t]*)?(\S.*)", about, re.I | re.M)
    return heading[1].strip() if heading else name.strip() or "Imported"


def _described(source: Source, about: str, name: str) -> dict[str, Any]:
    title = title_of(about, name)
    prose = (part.strip() for part in about.split("\n\n"))
    fields: dict[str, Any] = {
        "id": slug(title) or "imported",
        "title": title,
        "goal": next((part for part in prose if part and part[0] not in "#-|"), ""),
    }
    if exact := source.exact:
        fields |= exact.model_dump(include={"checks", "validators"})
        fields["id"] = _usable(exact.id or fields["id"])
        if exact.title.strip() and _same(about, exporting.about(exact.title, exact.goal)):
            fields |= {"title": exact.title, "goal": exact.goal}
    return fields


def _same(one: str, other: str) -> bool:
    return one.split() == other.split()


def _usable(name: str) -> str:
    return (slug(name) or f"x-{digest(name)[:6]}") if id_problem(name) else name


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.said: dict[str, list[str]] = defaultdict(list)
        self.kept: dict[str, SourceFeature] = {}
        self.ids: dict[str, str] = {}
        """From an id in the files, in lower case, to ours."""
        self.after: dict[str, list[str]] = {}
        taken: set[str] = set()
        for number, feature in enumerate(source.features, 1):
            theirs = feature.id or slug(feature.title) or f"feature-{number}"
            if feature.validates:
                self.said["Validation runs left out, since ours are made afresh"].append(theirs)
            elif feature.exact and feature.exact.kind != "work":
                self.said["Fixes left out, which were no part of the plan"].append(theirs)
            elif not (feature.description or feature.title or feature.expected):
                self.said["Features left out for having no description"].append(theirs)
            else:
                name = _usable(theirs)
                while name.casefold() in taken:
                    name = f"{slug(name)[:30]}-{digest(name, number)[:4]}"
                if name != theirs:
                    self.said["Renamed, being repeated or no name for a branch"].append(
                        f"{theirs} to {name}"
                    )
                taken.add(name.casefold())
                self.kept[name] = feature
                self.ids.setdefault(theirs.lower(), name)
        if not self.kept:
            raise BadInput(f"{exporting.FEATURES} has no feature with a description.", HINT)

    def _is(self, name: str, statuses: tuple[str, ...]) -> bool:
        return _status(self.kept[name]) in statuses

    def features(self) -> list[FeatureSpec]:
        return [self._feature(name, feature) for name, feature in self.kept.items()]

    def _feature(self, name: str, feature: SourceFeature) -> FeatureSpec:
        exact = {command.strip() for command in feature.exact.verify} if feature.exact else set()
        commands = {step: step if step in exact else steps.command(step) for step in feature.steps}
        needs, given = self._needs(name, feature)
        sections = {
            "Before it starts": given,
            "Expected behaviour": feature.expected,
            "To verify": [step for step, command in commands.items() if not command],
        }
        if sections["To verify"]:
            self.said["Steps that are prose, given to the agent and never run, in"].append(name)
        if not self._is(name, _DONE + _CANCELLED + _OPEN):
            self.said["Unknown statuses, taken as pending"].append(feature.status)
        for key in feature.model_extra or {}:
            if not _BOOKKEEPING.fullmatch(key):
                self.said["Keys that have no place in a plan"].append(key)
        listed = [f"{title}:\n- " + "\n- ".join(rows) for title, rows in sections.items() if rows]
        return FeatureSpec(
            id=name,
            description="\n\n".join(filter(None, [feature.title, feature.description, *listed])),
            milestone=feature.milestone[:200] or DEFAULT_MILESTONE,
            needs=needs,
            verify=list(filter(None, commands.values())),
            fulfills=feature.fulfills,
            agent=feature.exact.agent if feature.exact else None,
        )

    def _needs(self, name: str, feature: SourceFeature) -> tuple[list[str] | None, list[str]]:
        """Its `needs`, and the preconditions that name no feature.

        Factory builds one feature at a time, so only one that names all it needs starts sooner.
        """
        given = feature.preconditions + feature.dependencies
        named = {text: self.ids.get(text.strip("`").lower()) for text in given}
        prose = [text for text, other in named.items() if not other]
        needs = list(dict.fromkeys(o for o in named.values() if o and o != name))
        if feature.exact and (feature.exact.needs or []) == given and not prose:
            self.after[name] = needs
            return feature.exact.needs, []
        if gone := [other for other in needs if self._is(other, _CANCELLED)]:
            self.said["Cancelled features that nothing waits for any more"] += gone
        self.after[name] = needs = [other for other in needs if other not in gone]
        return (needs if needs and not prose else None), prose

    def ordered(self, features: list[FeatureSpec]) -> list[FeatureSpec]:
        """As listed, but with what is done first, and each feature below those that it needs."""
        specs = {spec.id: spec for spec in features}
        after = self.after
        rank = {name: (not self._is(name, _DONE), n, name) for n, name in enumerate(specs)}
        while True:
            try:
                (sorter := TopologicalSorter(after)).prepare()
                break
            except CycleError as error:
                need, name = min(pairwise(error.args[1]), key=lambda pair: rank[pair[1]])
                after[name] = [other for other in after[name] if other != need]
                specs[name] = specs[name].model_copy(update={"needs": None})
                self.said["Circular preconditions left out"].append(f"{name} on {need}")
        ready: list[tuple[bool, int, str]] = []
        order = []
        while sorter.is_active():
            for name in sorter.get_ready():
                heapq.heappush(ready, rank[name])
            order.append(name := heapq.heappop(ready)[2])
            sorter.done(name)
        return [specs[name] for name in order]

    def assertions(
        self, features: list[FeatureSpec], text: str
    ) -> tuple[list[FeatureSpec], list[Assertion]]:
        """The contract's assertions, and the features with their `fulfills` made to match."""
        makers = defaultdict(list)
        for spec in features:
            for name in spec.fulfills:
                makers[name.lower()].append(spec.id)
        exact = {a.id: a for a in self.source.exact.assertions} if self.source.exact else {}
        live = [spec.id for spec in features if not self._is(spec.id, _CANCELLED)]
        found: dict[str, Assertion] = {}
        seen = set()
        orphans = []
        for entry in contract.read(text, {*makers, *map(str.lower, exact)}):
            key = entry.id.lower()
            name = _usable(entry.id)
            if name.casefold() in seen:
                self.said["Repeated assertions, of which the first was taken"].append(entry.id)
            elif not live or (key in makers and all(self._is(f, _CANCELLED) for f in makers[key])):
                self.said["Assertions left out, as their features are cancelled"].append(entry.id)
            elif name in exact and contract.read(contract.section(exact[name]), [key]) == [entry]:
                found[key] = exact[name]
            else:
                found[key] = Assertion(id=name, text=entry.text, run=entry.run)
            if key in found and key not in makers and name.casefold() not in seen:
                orphans.append(name)
            seen.add(name.casefold())
        if orphans:
            self.said[f"Assertions that no feature fulfils, given to {live[-1]}"] = orphans
        named = (name for spec in features for name in spec.fulfills)
        if unknown := [name for name in named if _usable(name).casefold() not in seen]:
            self.said[f"Assertions left out, as no {exporting.CONTRACT} words them"] = unknown

        def matched(spec: FeatureSpec) -> FeatureSpec:
            own = [found[name.lower()].id for name in spec.fulfills if name.lower() in found]
            extra = orphans if live and spec.id == live[-1] else []
            return spec.model_copy(update={"fulfills": own + extra})

        return list(map(matched, features)), list(found.values())


def with_history(creation: Event, statuses: dict[str, str]) -> Event:
    """What the other tool finished is not built again, and its word opens no gate.

    One added feature must confirm it, and lands only when all of its commands pass here.
    """
    head, *planned = creation.documents
    features = [_marked(f, statuses[f.id]) for f in planned if isinstance(f, Feature)]
    subject = f"import with {count(len(features), 'feature')}"
    if done := [feature for feature in features if feature.status == "done"]:
        told = "\n".join(f"- {f.id}: {one_line(f.description, 300)}" for f in done)
        confirm = Feature(
            id=f"confirm-import-{digest(sorted(statuses))[:4]}",
            kind="fix",
            description=_CONFIRM + told,
            milestone=done[-1].milestone,
            needs=[],
            verify=list(dict.fromkeys(command for f in done for command in f.verify)),
            position=len(features),
        )
        features.append(confirm)
    return Event(subject, [head, *features])


def _marked(feature: Feature, theirs: str) -> Feature:
    status = "done" if theirs in _DONE else "cancelled" if theirs in _CANCELLED else "pending"
    summary = "Imported as completed; not built here." if status == "done" else ""
    return feature.but(status=status, imported=theirs or "pending", summary=summary)
