"""Which features may start, and in what order."""

from collections.abc import Container, Iterator
from graphlib import TopologicalSorter

from gitmission.model.mission import Mission
from gitmission.model.record import Feature
from gitmission.rules.plan import edges


def chain_lengths(mission: Mission) -> dict[str, int]:
    """For each planned feature, the longest chain of features that wait for it."""
    graph = edges([f for f in mission.features.values() if f.kind == "work"])
    lengths: dict[str, int] = {}
    for name in reversed(list(TopologicalSorter(graph).static_order())):
        for need in graph.get(name, []):
            lengths[need] = max(lengths.get(need, 0), lengths.get(name, 0) + 1)
    return lengths


def waits(mission: Mission) -> Iterator[tuple[Feature, str | None]]:
    """Each pending feature, with a feature that it still waits for."""
    features = mission.features
    above = None
    for feature in features.values():
        if feature.status == "pending":
            waiting = above if feature.needs is None else None
            for need in feature.needs or ():
                if need not in features or features[need].status != "done":
                    waiting = need
                    break
            yield feature, waiting
        if feature.status in ("pending", "failed") and feature.kind == "work":
            above = feature.id


def gathering(mission: Mission) -> dict[str, Feature]:
    """Fixes that wait for the rest of their round's findings, by id.

    Two validators often find one fault, and two fixes of it would collide.
    """
    features = mission.features
    found = {}
    for item in mission.open_items():
        fix = features.get(item.fix or "")
        raiser = features.get(item.feature or "")
        judged = item.kind == "assertion" or (raiser and not raiser.builds)
        if judged and fix and fix.status == "pending" and not (fix.attempts or fix.taken_by):
            found[fix.id] = fix
    judging = (
        [v for v in features.values() if v.status == "pending" and not v.builds] if found else []
    )
    return {
        name: fix
        for name, fix in found.items()
        if any(v.milestone == fix.milestone and v.round < fix.round for v in judging)
    }


def restoring(mission: Mission) -> list[Feature]:
    """Reverted features that are to be built again. A check may well be failing for lack of one."""
    return [
        f
        for f in mission.features.values()
        if f.reverted and not f.holds_commits and f.status in ("pending", "failed")
    ]


def ready(mission: Mission, busy: Container[str], chains: dict[str, int]) -> list[Feature]:
    """Validators and fixes first, then the longest chain of dependants, then plan order."""
    held = gathering(mission)
    found = [f for f, waiting in waits(mission) if not (waiting or f.taken_by or f.id in held)]
    if red := [item for item in mission.open_items() if item.kind == "check"]:
        repairs = {item.fix for item in red} | {feature.id for feature in restoring(mission)}
        found = [feature for feature in found if feature.id in repairs]
    # Two losers of a race on one file would only race again, so they go one at a time.
    claimed = {path for feature in found if feature.id in busy for path in feature.contested}
    found.sort(key=lambda f: (f.kind == "work", not f.contested, -chains.get(f.id, 0), f.position))
    chosen = []
    for feature in found:
        if feature.id not in busy and claimed.isdisjoint(feature.contested):
            claimed.update(feature.contested)
            chosen.append(feature)
    return chosen


def awaited(mission: Mission, name: str, chains: dict[str, int]) -> bool:
    """Whether its landing may make something ready: a dependant, or its milestone's validators."""
    feature = mission.features.get(name)
    if feature is None or name in chains:
        return feature is not None
    return bool(mission.head.validators) and not any(
        other.status == "pending" and other.milestone == feature.milestone and other.builds
        for other in mission.features.values()
        if other is not feature
    )


def dependants(mission: Mission, name: str) -> list[str]:
    """Every feature that builds on `name`, directly or not, in plan order."""
    graph = edges(mission.builders())
    reached = {name}
    for feature in TopologicalSorter(graph).static_order():
        if not reached.isdisjoint(graph.get(feature, [])):
            reached.add(feature)
    return [feature for feature in graph if feature in reached and feature != name]
