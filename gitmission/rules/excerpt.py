"""Which part of a failed command's output is kept."""

import re

from gitmission.model.text import clip, left_out

_FAILURE = re.compile(r"\bnot ok \d|\bFAIL(?:ED)?\b|\bpanic(?::|ked at)|[✗✕✖✘]")
_ERROR = re.compile(r"\bERROR\b|Error:|\berror[:\[]")
"""Tests that pass print these too, so they count only where no failure is named."""
_PASSAGE = 500
"""Characters from the start of such a line: enough for what was expected, and where."""


def excerpt(output: str, size: int) -> str:
    """About `size` characters. Many test runners name a failure only amid the tests that pass."""
    head = size // 8
    tail = len(output) - size // 2
    sign = next((sign for sign in (_FAILURE, _ERROR) if sign.search(output, head, tail)), None)
    if len(output) <= size or sign is None:
        return clip(output, size)
    kept = output[:head]
    at = head
    while len(kept) < size // 2 and (found := sign.search(output, at, tail)):
        line = output.rfind("\n", at, found.start()) + 1
        start = max(line, found.start() - _PASSAGE // 2, at)
        end = min(start + _PASSAGE, tail)
        kept += left_out(start - at) + output[start:end]
        at = end
    return kept + left_out(tail - at) + output[tail:]
