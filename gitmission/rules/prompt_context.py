"""What an agent is told of the rest of the mission. Each list is bounded by the prompt."""

from gitmission.model.mission import Mission
from gitmission.model.record import Feature, Item

MOST = 30
"""Entries that a prompt shows of any list."""
NEAREST = 5
"""Landed features whose suggestions a worker is told."""


def builds_on(mission: Mission, feature: Feature) -> list[Feature]:
    """What it needs, nearest first; then other landed work, latest first."""
    landed = [f for f in reversed(mission.features.values()) if f.status == "done" and f.builds]
    needs = set(feature.needs or ())
    return sorted(landed, key=lambda other: other.id not in needs)[:MOST]


def lessons(mission: Mission, feature: Feature) -> list[Item]:
    """Issues that other agents raised and that no fix has ended, latest first."""
    issues = [i for i in mission.items.values() if i.kind == "issue" and i.status != "fixed"]
    return [item for item in reversed(issues) if item.fix != feature.id][:MOST]


def under_review(mission: Mission, subjects: list[str]) -> list[Feature]:
    given = set(subjects)
    return [f for f in mission.features.values() if f.id in given or given.intersection(f.commits)]


def earlier_findings(mission: Mission, validator: Feature) -> list[Item]:
    same = (validator.kind, validator.milestone)
    rounds = {f.id for f in mission.features.values() if (f.kind, f.milestone) == same}
    return [item for item in reversed(mission.items.values()) if item.feature in rounds][:MOST]


def still_planned(mission: Mission) -> list[Feature]:
    return [f for f in mission.builders() if f.status == "pending"][:MOST]
