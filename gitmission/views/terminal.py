"""Lines for a terminal. All text passes through `write`, which leaves nothing in it that acts."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

import click

from gitmission.model.text import one_line, printable

Span = str | tuple[str, str]
"""Text, or text with a style: a colour, `bold` or `dim`."""
Line = Span | list[Span]

colour = not os.environ.get("NO_COLOR")
STYLES = {
    **dict.fromkeys(["done", "passed", "complete", "completed", "merged", "fixed"], "green"),
    **dict.fromkeys(["failed", "blocked", "blocking", "damaged", "error"], "red"),
    **dict.fromkeys(["paused", "interrupted", "open", "non_blocking", "killed"], "yellow"),
    **dict.fromkeys(["running", "working", "checking", "queued"], "cyan"),
    **dict.fromkeys(["cancelled", "dismissed", "pending", "planned"], "dim"),
}
# A word and the space before it. A command to copy counts as one word.
_WORD = re.compile(r"\s*(?:`git [^`]*`\S*|(?<=[:,] )(?:or )?git .*?(?:,(?= or git )|$)|\S+)")


def state(word: str) -> Span:
    return word, STYLES.get(word, "")


def next_step(command: str) -> list[Span]:
    return ["Next: ", (command, "bold")]


def spans(line: Line) -> list[tuple[str, str]]:
    """The line's harmless text, piece by piece, each with its style."""
    parts = line if isinstance(line, list) else [line]
    return [(printable(p), "") if isinstance(p, str) else (printable(p[0]), p[1]) for p in parts]


def write(lines: Iterable[Line], err: bool = False) -> None:
    text = "".join(f"{''.join(_styled(*span) for span in spans(line))}\n" for line in lines)
    stream = sys.stderr if err else sys.stdout
    safe = text.encode(stream.encoding, "replace").decode(stream.encoding)
    click.echo(safe, nl=False, err=err)


def _styled(text: str, style: str) -> str:
    if not (colour and style):
        return text
    if style in ("bold", "dim"):
        return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
    return click.style(text, fg=style)


def width(err: bool = False) -> int | None:
    """The terminal's columns. A pipe has no limit."""
    stream = sys.stderr if err else sys.stdout
    return (os.get_terminal_size(stream.fileno()).columns or 80) if stream.isatty() else None


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _cut(text: str, room: int) -> str:
    text = one_line(text, room)
    while _columns(text) > room:
        text = text[:-2] + "…"
    return text


def wrapped(line: str, room: int) -> list[str]:
    """Broken between words, and never within a git command. An indented line stays indented."""
    indent = " " * (len(line) - len(line.lstrip()) + 2) if line.startswith(" ") else ""
    lines, used = [""], 0
    for word in _WORD.findall(line.rstrip()):
        if used and used + _columns(word) > room:
            lines.append("")
            word, used = indent + word.lstrip(), 0
        lines[-1] += word
        used += _columns(word)
    return lines


def error(message: str, hint: str) -> None:
    lines = printable(f"error: {message}\n{hint}").split("\n")
    if room := width(err=True):
        lines = [piece for line in lines for piece in wrapped(line, room)]
    write([[("error:", "red"), lines[0].removeprefix("error:")], *lines[1:]], err=True)


def table(rows: Sequence[Sequence[Span]], indent: str = "", room: int | None = None) -> list[Line]:
    """Columns in line. Empty ones are left out, and the last is cut to fit the terminal."""
    cells = [[(one_line(text), style) for text, style in spans(list(row))] for row in rows]
    sizes = [max(_columns(text) for text, _ in column) for column in zip(*cells, strict=True)]
    room = room or width()
    left = max(room - len(indent) - sum(n + 2 for n in sizes[:-1] if n), 12) if room else 200
    lines: list[Line] = []
    for *fixed, (last, style) in cells:
        sized = zip(fixed, sizes, strict=False)
        line = [(t + " " * (n + 2 - _columns(t)), s) for (t, s), n in sized if n]
        line.append((_cut(last, left), style))
        while len(line) > 1 and not line[-1][0].strip():
            line.pop()
        lines.append([indent, *line[:-1], (line[-1][0].rstrip(), line[-1][1])])
    return lines


def prose(text: str, label: Span = "", under: str | None = None) -> list[Line]:
    """Text after a label, broken between words to fit the terminal."""
    under = " " * len(spans(label)[0][0]) if under is None else under
    parts = printable(text).strip().split("\n") if text.strip() else []
    if room := width():
        room = max(room - max(len(under), len(spans(label)[0][0])), 20)
        parts = [piece for part in parts for piece in wrapped(part, room)]
    return [[under if n else label, part] if part else "" for n, part in enumerate(parts)]


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def money(usd: float | None) -> str:
    return "" if usd is None else f"${usd:.2f}" if usd >= 0.005 or not usd else "<$0.01"


def indented(text: str, by: str = "    ") -> list[Line]:
    return [f"{by}{line}".rstrip() for line in text.strip().split("\n")] if text.strip() else []
