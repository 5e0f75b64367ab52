"""Keep other people's text inert in a forge's Markdown."""

import re

from gitmission.model.text import one_line

BREAK = "\u200b"
"""A forge finds mentions and references after it has undone escapes. This gap is not seen."""
_REFERENCE = r"(?<=[#!])(?=\d)|(?<=\bGH-)(?=\d)|(?<=/issues/)(?=\d)|(?<=/pull/)(?=\d)"
_CLOSABLE = re.compile(_REFERENCE, re.IGNORECASE)
_LIVE = re.compile(
    rf"{_REFERENCE}|(?<=@)(?=\S)|(?<=:)(?=//|[\w+-]+:)|(?<=\bwww)(?=\.)|^(?=/)", re.IGNORECASE
)
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_NUMBERED = re.compile(r"^\d+(?=[.)])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def plain(words: str, width: int = 200) -> str:
    """For a title: one line that mentions nobody and closes nothing."""
    return _LIVE.sub(BREAK, one_line(words, width))


def text(words: str, width: int = 200) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", plain(words, width))
    return _NUMBERED.sub(r"\g<0>\\", escaped).translate(_ENTITIES)


def code(words: str, width: int = 200) -> str:
    """A code span, for outside a table. A body can end up in a commit, where backticks are text."""
    line = _CLOSABLE.sub(BREAK, one_line(words, width))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"


def label(words: str) -> str:
    """For a Mermaid node, which reads HTML, Markdown and its own syntax."""
    kept = re.sub(r"[^\w.,+/…-]+|(?<![^\W_])_|_(?![^\W_])", " ", one_line(words, 48))
    return plain(kept)
