"""Which agent gets a job, and what to do when it is out of reach."""

from collections.abc import Mapping

from gitmission.model.base import Role
from gitmission.model.job import Fault
from gitmission.model.mission import Mission
from gitmission.model.record import Feature
from gitmission.model.settings import Settings

FIRST_WAIT = 60.0
LONGEST_WAIT = 24 * 3600.0
MOST_REFUSALS = 9
OUT_OF_MONEY = "the budget of"
"""How the reason for a pause starts when only a higher budget gets past it."""


def role_of(feature: Feature) -> Role:
    return "worker" if feature.kind == "work" or feature.kind == "fix" else feature.kind


def vacancies(mission: Mission) -> list[tuple[Role, str | None]]:
    """Each role that the work still to do needs filled, with the agent that a feature names."""
    pending = [f for f in mission.features.values() if f.status == "pending"]
    roles = [(role_of(f), f.agent) for f in pending if not f.taken_by]
    validators: list[Role] = [*mission.head.validators] if pending else []
    return list(dict.fromkeys([*roles, *((kind, None) for kind in validators)]))


def agents_for(role: Role, own: str | None, flag: str | None, settings: Settings) -> list[str]:
    """The feature's agent, else `--agent`, else the role's in order, else the default."""
    if named := own or flag:
        return [named]
    return settings.roles.get(role) or ([settings.default_agent] if settings.default_agent else [])


def first_free(agents: list[str], resting: Mapping[str, float], now: float) -> str | None:
    return next((agent for agent in agents if resting.get(agent, 0) <= now), None)


def rest_until(fault: Fault, refusals: int, now: float) -> float:
    """When to try an agent again after its nth usage limit in a row. Infinite means give up."""
    if refusals >= MOST_REFUSALS or (fault.resets or now) > now + LONGEST_WAIT:
        return float("inf")
    if fault.resets and fault.resets > now:
        return fault.resets
    return now + float((1 if fault.resets else FIRST_WAIT) * 2 ** (refusals - 1))


def tried(mission: Mission) -> set[str]:
    """The agents that have worked an attempt through in this mission."""
    every = (attempt for f in mission.features.values() for attempt in f.attempts)
    return {attempt.agent for attempt in every if attempt.result not in ("stopped", "unavailable")}


def usual_cost(mission: Mission, unrecorded: list[float]) -> float:
    """Of an attempt in this mission, as far as any has told."""
    spent = (attempt.usage for f in mission.features.values() for attempt in f.attempts)
    costs = [usage.cost_usd for usage in spent if usage and usage.cost_usd]
    costs += filter(None, unrecorded)
    return sum(costs) / len(costs) if costs else 0


def share(left: float, promised: list[float], places: int, usual: float) -> float:
    """What one more agent may spend, while `places` are still to be filled. 0 means: wait.

    `promised` is what each agent at work may yet spend, so together they stay within `left`.
    """
    free = left - sum(promised)
    if promised and free < max(usual, 1e-6):
        return 0
    return min(free, max(free / max(places, 1), usual))
