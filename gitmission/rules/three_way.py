"""Merge two changed copies of a value. Which copy is called ours never matters."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)
Settle = Callable[[Any, Any, Any], Any]
"""Is given the base and two copies that changed it differently, in a fixed order."""


def value(base: Any, ours: Any, theirs: Any, settle: Settle) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    return settle(base, *sorted([ours, theirs], key=repr))


def keyed(
    base: Mapping[str, Any], ours: Mapping[str, Any], theirs: Mapping[str, Any], settle: Settle
) -> dict[str, Any]:
    """A missing entry is None to `settle`."""
    merged = {
        key: value(base.get(key), ours.get(key), theirs.get(key), settle)
        for key in sorted({*ours, *theirs})
    }
    return {key: found for key, found in merged.items() if found is not None}


def entries(base: list[Any] | None, one: list[Any], other: list[Any]) -> list[Any]:
    """What either added, without what either removed."""
    base = base or []
    kept = [entry for entry in one if entry in other or entry not in base]
    return kept + [entry for entry in other if entry not in one and entry not in base]


def fields(
    base: M | None,
    one: M,
    other: M,
    rules: Mapping[str, Settle],
    clash: Callable[[str, Any, Any], None],
) -> M:
    """Field by field. Where no rule settles two changes, `one` stands and `clash` is told."""

    def merged(name: str) -> Any:
        def plainly(was: Any, first: Any, second: Any) -> Any:
            if isinstance(first, list) and isinstance(second, list):
                return entries(was, first, second)
            clash(name, first, second)
            return first

        field = type(one).model_fields[name]
        default = None if field.is_required() else field.get_default(call_default_factory=True)
        was = getattr(base, name) if base else default
        return value(was, getattr(one, name), getattr(other, name), rules.get(name, plainly))

    return one.model_copy(update={name: merged(name) for name in type(one).model_fields})


def least(_: Any, one: Any, other: Any) -> Any:
    return min(one, other)


def most(_: Any, one: Any, other: Any) -> Any:
    return max(one, other)


def either(_: Any, one: Any, other: Any) -> Any:
    return one or other


def first_of(*order: str) -> Settle:
    return lambda _, one, other: min(one, other, key=order.index)
