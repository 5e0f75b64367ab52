"""Make the planner's plan fit to be offered, and size it up for the person who decides."""

from collections.abc import Iterable
from graphlib import TopologicalSorter
from itertools import count

from gitmission.model.plan import Plan
from gitmission.model.settings import Settings
from gitmission.rules import plan as plans

ASKED = "The request, as it was made:"


def adopted(plan: Plan, goal: str, base: str, settings: Settings, taken: Iterable[str]) -> Plan:
    """The settings' checks are written in, so the plan is as strict by whichever way it is
    recorded. The request's own words go along, so that no validator sees only a retelling."""
    checks, validators = plans.frozen(plan, settings, by_agent=True)
    own = plan.goal.partition(ASKED)[0].strip()
    told = own if goal in own else f"{own}\n\n{ASKED}\n\n{goal}" if own else goal
    name = _free(plans.mission_id(plan), {other.lower() for other in taken})
    fixed = {"id": name, "goal": told, "base": base, "checks": checks, "validators": validators}
    return plan.model_copy(update=fixed)


def _free(name: str, taken: set[str]) -> str:
    numbered = (f"{name[:18] if len(name.encode()) > 74 else name}-{n}" for n in count(2))
    return next(n for n in numbered if n.lower() not in taken) if name.lower() in taken else name


def longest_chain(plan: Plan) -> int:
    """The most features that must be built one after the other."""
    graph = plans.edges(plan.features)
    depths: dict[str, int] = {}
    for name in TopologicalSorter(graph).static_order():
        depths[name] = 1 + max((depths[need] for need in graph[name]), default=0)
    return max(depths.values())


def least_runs(plan: Plan, validators: int) -> int:
    """Agent runs, if every feature and every validator succeeds at once."""
    return len(plan.features) + validators * len({feature.milestone for feature in plan.features})
