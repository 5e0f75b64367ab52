"""What makes a plan runnable, and the files that record it."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import TYPE_CHECKING

from gitmission.model.base import ValidatorKind
from gitmission.model.document import MAX_PROBLEMS, Problem, nearest
from gitmission.model.mission import Event, Mission
from gitmission.model.names import id_problem, slug
from gitmission.model.plan import Assertion, FeatureSpec, Plan
from gitmission.model.record import Feature, Head, Signature
from gitmission.model.text import count, listing

if TYPE_CHECKING:
    from gitmission.model.settings import Settings


def mission_id(plan: Plan) -> str:
    return plan.id or slug(plan.title)


def edges(features: Sequence[FeatureSpec]) -> dict[str, list[str]]:
    """What each feature waits for, in as few edges as say so.

    One without `needs` waits for all above it, which the last such feature already covers.
    """
    graph: dict[str, list[str]] = {}
    above: list[str] = []
    for feature in features:
        if feature.needs is None:
            graph[feature.id], above = above, []
        else:
            graph[feature.id] = feature.needs
        above.append(feature.id)
    return graph


def problems(plan: Plan) -> list[Problem]:
    found = [*_repeats("features", plan.features), *_repeats("assertions", plan.assertions)]
    if id_problem(mission_id(plan)) or mission_id(plan).lower() == "format.yaml":
        key = "id" if plan.id else "title"
        found.append(((key,), "this gives the mission no usable id; choose one with 'id:'"))
    found += islice(_unknown_references(plan), MAX_PROBLEMS + 1)
    return found or list(_cycle(plan))


def _repeats(key: str, entries: Sequence[FeatureSpec | Assertion]) -> Iterator[Problem]:
    seen: dict[str, str] = {}
    for index, entry in enumerate(entries):
        if first := seen.get(entry.id.casefold()):
            aside = "" if first == entry.id else f" ({first!r} differs only in letter case)"
            yield (key, index, "id"), f"the id {entry.id!r} is repeated{aside}"
        seen.setdefault(entry.id.casefold(), entry.id)


def _unknown_references(plan: Plan) -> Iterator[Problem]:
    features = {feature.id for feature in plan.features}
    assertions = {assertion.id for assertion in plan.assertions}
    for index, feature in enumerate(plan.features):
        for key, noun, names, known in [
            ("needs", "feature", feature.needs or [], features),
            ("fulfills", "assertion", feature.fulfills, assertions),
        ]:
            for place, name in enumerate(names):
                if name not in known:
                    cause = f"{feature.id} {key} the unknown {noun} {name!r}{nearest(name, known)}"
                    yield ("features", index, key, place), cause
    fulfilled = {name for feature in plan.features for name in feature.fulfills}
    for index, assertion in enumerate(plan.assertions):
        if assertion.id not in fulfilled:
            cause = f"no feature fulfills {assertion.id}; name it under a feature's 'fulfills'"
            yield ("assertions", index), cause


def ring(features: Sequence[FeatureSpec]) -> list[str]:
    """Features in a circle, if there is one. Each needs the next, and the last is the first."""
    try:
        TopologicalSorter(edges(features)).prepare()
    except CycleError as error:
        return list(error.args[1][::-1])
    return []


def _cycle(plan: Plan) -> Iterator[Problem]:
    if circle := ring(plan.features):
        members = set(circle)
        inside = [(i, f) for i, f in enumerate(plan.features) if f.id in members]
        index = next(i for i, f in inside if f.needs)
        cause = f"circular needs: {' -> '.join(circle[:12])}"
        if implicit := [f.id for _, f in inside if f.needs is None]:
            cause += f" (having no 'needs', {listing(implicit)} waits for all above it)"
        yield ("features", index, "needs"), cause


def frozen(
    plan: Plan, settings: "Settings", by_agent: bool
) -> tuple[list[str], list[ValidatorKind]]:
    """The mission's checks and validators. An agent's plan can only add to the settings'."""
    checks = settings.checks if plan.checks is None else plan.checks
    validators = settings.validators if plan.validators is None else plan.validators
    if by_agent:
        checks = settings.checks + checks
        validators = settings.validators + validators
    if any(assertion.run is None for assertion in plan.assertions):
        validators = [*validators, "user-testing"]  # nothing else could ever decide those
    return list(dict.fromkeys(checks)), sorted(set(validators))


def commands(
    checks: Sequence[str], features: Sequence[FeatureSpec], assertions: Sequence[Assertion]
) -> list[str]:
    """Every shell command that a plan would have us run."""
    verify = [command for feature in features for command in feature.verify]
    verify += [c for f in features if isinstance(f, Feature) for c in f.also_verify]
    return list(dict.fromkeys([*checks, *verify, *(a.run for a in assertions if a.run)]))


def commands_of(mission: Mission) -> list[str]:
    return commands(mission.head.checks, list(mission.features.values()), mission.head.assertions)


def creation(plan: Plan, settings: "Settings", base: str, start: str, by: Signature) -> Event:
    checks, validators = frozen(plan, settings, by.agent)
    head = Head(
        id=mission_id(plan),
        title=plan.title,
        goal=plan.goal,
        base=base,
        start=start,
        created=by,
        checks=checks,
        validators=validators,
        assertions=plan.assertions,
    )
    features = [Feature(**dict(spec), position=n) for n, spec in enumerate(plan.features)]
    return Event(f"create with {count(len(features), 'feature')}", [head, *features])
