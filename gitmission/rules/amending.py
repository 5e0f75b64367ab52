"""Change some entries of a plan, for a caller that should not have to repeat the rest."""

from typing import TypeVar

from gitmission.errors import BadInput
from gitmission.model.document import nearest
from gitmission.model.plan import Assertion, FeatureSpec, Plan

E = TypeVar("E", FeatureSpec, Assertion)
_AGAIN = "Nothing was written. Correct the change and try again."


def amended(
    plan: Plan, features: list[FeatureSpec], assertions: list[Assertion], remove: list[str]
) -> Plan:
    known = [f.id for f in plan.features] + [a.id for a in plan.assertions]
    if unknown := set(remove) - set(known):
        name = min(unknown)
        raise BadInput(f"The plan has no {name!r} to remove{nearest(name, known)}.", _AGAIN)
    if not (kept := _merged(plan.features, features, remove)):
        raise BadInput("A plan needs at least one feature.", _AGAIN)
    asserted = _merged(plan.assertions, assertions, remove)
    return Plan(**dict(plan) | {"features": kept, "assertions": asserted})


def _merged(old: list[E], new: list[E], remove: list[str]) -> list[E]:
    """A replaced entry keeps its place."""
    given = {entry.id: entry for entry in new}
    if len(given) < len(new):
        raise BadInput("An id is given twice.", _AGAIN)
    return list(({entry.id: entry for entry in old if entry.id not in remove} | given).values())
