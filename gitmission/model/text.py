"""Keep other people's text harmless and bounded."""

import os
import re

# Escape sequences, control characters, bidirectional overrides and lone surrogates.
_CONTROL = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    """The text without anything that a terminal would act on."""
    return _CONTROL.sub("", text)


def readable(path: str) -> str:
    """A file's name may be any bytes. This is text that JSON and YAML can hold."""
    return os.fsencode(path).decode(errors="replace")


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def clip(text: str, size: int) -> str:
    """At most about `size` characters: the start, and more of the end, where errors are."""
    if len(text) <= size:
        return text
    head = size // 4
    return text[:head] + left_out(len(text) - size) + text[head - size :]


def left_out(characters: int) -> str:
    return f"\n[… {characters} characters left out …]\n" if characters else ""


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listing(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def first(lines: list[str], most: int = 10) -> list[str]:
    """The first lines, and one more that says how many are left out."""
    return [*lines[:most], f"… and {len(lines) - most} more"] if len(lines) > most else lines


def below(heading: str, lines: list[str]) -> str:
    """The heading, with the first of the lines indented under it."""
    return "\n  ".join([heading, *first(lines)])
