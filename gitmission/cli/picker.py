"""A choice on one line, made with the arrow keys."""

import contextlib
import math
import os
import re
import select
import sys
import termios
import time
import tty

import click

_KEYS = re.compile(r"\x1b[\[O][A-D]|.", re.DOTALL)
_STEPS = {"\x1b[A": -1, "\x1b[D": -1, "\x1b[B": 1, "\x1b[C": 1, "\t": 1, "k": -1, "j": 1}


def pick(question: str, choices: list[str], seconds: float) -> str:
    """The first choice is taken if no key is pressed in time. An initial picks at once."""
    keyboard = sys.stdin.fileno()
    with contextlib.suppress(OSError):
        if os.tcgetpgrp(keyboard) != os.getpgrp():  # started with `&`: asking would suspend us
            return choices[0]
    before = termios.tcgetattr(keyboard)
    try:
        tty.setcbreak(keyboard, termios.TCSANOW)
        chosen = _ask(keyboard, question, choices, time.monotonic() + seconds)
    finally:
        termios.tcsetattr(keyboard, termios.TCSADRAIN, before)
        _draw("")
    click.echo(f"{question} {chosen}.", err=True)
    return chosen


def _ask(keyboard: int, question: str, choices: list[str], deadline: float) -> str:
    at = 0
    initials = {choice[0]: choice for choice in choices}
    while (left := deadline - time.monotonic()) > 0:
        shown = "  ".join(f"[{c}]" if n == at else f" {c} " for n, c in enumerate(choices))
        clock = "" if left == math.inf else f"; {math.ceil(left)} s"
        _draw(f"{question} {shown}  (arrows, Enter{clock})")
        if not select.select([keyboard], [], [], None if left == math.inf else left % 1)[0]:
            continue
        deadline = math.inf  # someone is there
        for key in _KEYS.findall(os.read(keyboard, 64).decode(errors="replace") or "\x04"):
            if key in "\r\n":
                return choices[at]
            if key in initials or key in "\x1b\x04":
                return initials.get(key, choices[0])
            at = (at + _STEPS.get(key.replace("O", "["), 0)) % len(choices)
    return choices[0]


def _draw(line: str) -> None:
    columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    click.echo(f"\r\x1b[K{line[: columns - 1]}", nl=False, err=True)
