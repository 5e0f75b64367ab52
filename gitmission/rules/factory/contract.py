"""The validation contract: free Markdown, in which a heading starts each assertion."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from gitmission.model.plan import Assertion
from gitmission.model.text import one_line, printable
from gitmission.rules.factory import steps

_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+(.*)|$)")
_NAMED = re.compile(r"[*`\[]*(\w[\w.+-]*)[*`\]]*(?:\s*[:\u2013\u2014]|\s+-|\s|$)\**(.*)")
_BOLD_ID = re.compile(r"(?:[-*+] (?:\[[ xX]\] )?)?(\*\*VAL-.*)")
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,})")
_RULE = re.compile(r"-{3,}|\*{3,}|_{3,}")
_VALIDATOR = re.compile(r"[-*\s]*validator\**:\**(.*)", re.IGNORECASE)


class Entry(NamedTuple):
    id: str
    text: str
    run: str | None


def read(text: str, known: Container[str] = ()) -> list[Entry]:
    """An id starts with `VAL-`, or is among `known`, which are in lower case."""
    found: list[tuple[str, list[str]]] = []
    depth = 0  # of the heading of the assertion that is being read
    for line, fenced in _lines(text):
        level, title = _heading(line) if not fenced else (0, "")
        named = _NAMED.match(title)
        name = named[1].rstrip(".") if named else ""
        if named and (name.upper().startswith("VAL-") or name.lower() in known):
            found.append((name, [named[2].strip()]))
            depth = level
        elif level and level <= depth:
            depth = 0
        elif depth and (fenced or not _RULE.fullmatch(line.strip())):
            found[-1][1].append(line)
    return [Entry(name, "\n".join(lines).strip() or name, _run(lines)) for name, lines in found]


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is in a code block. A fence that is never closed opens none."""
    lines = [printable(line).rstrip() for line in re.split(r"\r\n|\r|\n", text)]
    last = {line.strip(): n for n, line in enumerate(lines)}
    fence = ""
    for n, line in enumerate(lines):
        yield line, bool(fence)
        if fence:
            fence = "" if line.strip() == fence else fence
        elif (opening := _FENCE.match(line)) and last.get(opening[1], 0) > n:
            fence = opening[1]


def _heading(line: str) -> tuple[int, str]:
    """An id in bold, at the start of a line, counts as the deepest heading."""
    if match := _HEADING.match(line):
        return len(match[1]), match[2] or ""
    return (7, match[1]) if (match := _BOLD_ID.match(line)) else (0, "")


def _run(lines: list[str]) -> str | None:
    """The command that decides it: the whole of its only `Validator:` line."""
    named = [match[1] for line in lines if (match := _VALIDATOR.match(line))]
    return steps.command(named[0]) if len(named) == 1 else None


def section(assertion: Assertion) -> str:
    title, *rest = re.split(r"\r\n?|\n", assertion.text)
    if assertion.run and _run(rest) != assertion.run:
        rest.append(f"Validator: `{one_line(assertion.run, 10_000)}`")
    inert = (
        f"\\{line.lstrip()}" if _heading(line)[0] or _FENCE.match(line) else line for line in rest
    )
    return "\n".join([f"### {assertion.id}: {title}", *inert, ""])
