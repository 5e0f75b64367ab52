"""Add one entry to a JSON file with comments, or take one out, and change no other byte."""

import json
import re
from typing import Any, NamedTuple

import json5

_GAP = re.compile(r"(?:\s+|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
Keys = tuple[str | int, ...]


class _Entry(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int
    comma: int | None


def load(text: str) -> Any:
    """Raises `ValueError`."""
    return json5.loads(text, allow_duplicate_keys=False)


def is_empty(text: str) -> bool:
    """Whether it holds nothing but comments and space."""
    return _skip(text, 0) == len(text)


def add(text: str, within: Keys, key: str | None, value: Any) -> str:
    """Append to the object at `within`; with no key, to the array."""
    opening = _find(text, within)
    entries, closing = _entries(text, opening)
    outer = _indent(text, opening)
    step = next(iter(re.findall(r"\n([ \t]+)\S", text)), "  ")
    newline = "\r\n" if "\r\n" in text else "\n"
    inner = _indent(text, entries[-1].start) if entries else ""
    lead = newline + (inner or outer + step)
    entry = json.dumps(value, indent=step).replace("\n", lead)
    entry = entry if key is None else f"{json.dumps(key)}: {entry}"
    at = len(text[:closing].rstrip())
    head = text[:at]
    tail = text[at:] if "\n" in text[at:closing] else newline + outer + text[closing:]
    if entries and entries[-1].comma is not None:
        entry += ","
    elif entries:
        head = f"{head[: entries[-1].end]},{head[entries[-1].end :]}"
    return head + lead + entry + tail


def remove(text: str, keys: Keys) -> str:
    entries, _ = _entries(text, _find(text, keys[:-1]))
    gone = next(entry for entry in entries if entry.key == keys[-1])
    start = len(text[: gone.start].rstrip())
    if "//" in text[text.rfind("\n", 0, start) + 1 : start] and not re.match(
        r",?\s*\n", text[gone.end :]
    ):
        start = gone.start  # the line break ends a comment
    if gone.comma is not None:
        return text[:start] + text[gone.end : gone.comma] + text[gone.comma + 1 :]
    text = text[:start] + text[gone.end :]
    comma = entries[-2].comma if len(entries) > 1 else None
    return text if comma is None else text[:comma] + text[comma + 1 :]


def is_blank(text: str, keys: Keys) -> bool:
    """Whether the object or array at `keys` holds nothing, not even a comment."""
    return text[_find(text, keys) + 1 :].lstrip()[0] in "]}"


def _find(text: str, keys: Keys) -> int:
    at = _skip(text, 0)
    for key in keys:
        at = next(entry.value for entry in _entries(text, at)[0] if entry.key == key)
    return at


def _entries(text: str, opening: int) -> tuple[list[_Entry], int]:
    """The entries of the object or array that opens here, and where it closes."""
    entries: list[_Entry] = []
    at = _skip(text, opening + 1)
    while text[at] not in "]}":
        key = len(entries)
        value = at
        if text[opening] == "{":
            key, colon = _value(text, at)
            value = _skip(text, _skip(text, colon) + 1)
        _, end = _value(text, value)
        comma = after if text[after := _skip(text, end)] == "," else None
        entries.append(_Entry(key, at, value, end, comma))
        at = after if comma is None else _skip(text, comma + 1)
    return entries, at


def _value(text: str, at: int) -> tuple[Any, int]:
    value, error, end = json5.parse(text, start=at, consume_trailing=False)
    if error:
        raise ValueError(error)
    return value, end


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _indent(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]
