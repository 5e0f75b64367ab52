"""Tell when a plan was written before a change, and so would undo it."""

from collections.abc import Iterable

from gitmission.model.plan import Plan
from gitmission.model.text import one_line

Parts = dict[tuple[str, ...], object]
"""Each thing that an edit can change by itself, under the words that name it."""


def _parts(plan: Plan) -> Parts:
    parts: Parts = {("the title",): plan.title, ("the goal",): plan.goal}
    parts |= {("the check", check): True for check in plan.checks or []}
    parts |= {("the validator", kind): True for kind in plan.validators or []}
    parts |= {("the assertion", assertion.id): assertion for assertion in plan.assertions}
    for feature in plan.features:
        parts["the feature", feature.id] = True
        for key in "description", "milestone", "agent":
            parts["the feature", feature.id, key] = (getattr(feature, key),)
        parts["the feature", feature.id, "needs"] = (feature.needs is None,)
        for key in "needs", "verify", "fulfills":
            parts |= {
                ("the feature", feature.id, key, v): True for v in getattr(feature, key) or []
            }
    return parts


def undone(new: Plan, current: Plan, earlier: Iterable[Plan]) -> list[str]:
    """What `new` would put back to how one of the `earlier` plans had it."""
    asked, now = _parts(new), _parts(current)
    changed = [part for part in now | asked if asked.get(part) != now.get(part)]
    back = {
        part
        for then in map(_parts, earlier)
        for part in changed
        if then.get(part) == asked.get(part)
    }
    return list(dict.fromkeys(one_line(" ".join(part[:2]), 80) for part in changed if part in back))
