"""The message of a feature's commit."""

import re
import textwrap

from gitmission.model.text import clip, one_line, printable

_TRAILER_LIKE = re.compile(
    r"^(?=\s*(?:[\w-]+-by|mission[\w-]*)\s*:|---|#|(?:fixup|squash|amend)!)", re.I | re.M
)
_SKIPS_CI = re.compile(r"\[((?:skip|no)[\s_-](?:ci|actions)|(?:ci|actions)[\s_-]skip)\]", re.I)
_CLOSES = re.compile(
    r"\b(clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)"
    r":?\s+(?=(?:issues?\s+)?(?:[\w./-]*#\d|GH-\d|https?://\S+/issues/\d))",
    re.I,
)


def message(mission: str, feature: str, description: str, summary: str) -> str:
    """Neither text can pose as a trailer, or close an issue or skip CI when it is pushed."""
    sentence = re.split(r"(?<=[.!?])\s|\n\s*\n", description.strip(), maxsplit=1)[0]
    lines = printable(clip(summary, 4000)).strip().splitlines()
    body = "\n".join(textwrap.fill(line, 72, break_long_words=False) for line in lines)
    text = _CLOSES.sub(r"\1 what is in ", f"{one_line(sentence.rstrip('.'), 72)}\n\n{body}")
    text = _TRAILER_LIKE.sub("> ", _SKIPS_CI.sub(r"(\1)", text)).strip() or feature
    return f"{text}\n\nMission: {mission}\nMission-Feature: {feature}\n"
