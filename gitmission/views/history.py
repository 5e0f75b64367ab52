"""A mission's events, and a file's lines with the features behind them."""

from datetime import datetime
from typing import TYPE_CHECKING

from gitmission.git.history import Logged
from gitmission.model.text import listing, one_line
from gitmission.views.terminal import Line, prose, table

if TYPE_CHECKING:
    from gitmission.ops.blame import Blame, BlamedLine, Story


def events(rows: list[Logged]) -> list[Line]:
    several = len({row["author"] for row in rows}) > 1
    return table(
        [
            [
                (row["commit"][:8], "yellow"),
                (f"{datetime.fromisoformat(row['at']).astimezone():%Y-%m-%d %H:%M:%S}", "dim"),
                row["author"] if several else "",
                row["event"],
            ]
            for row in rows
        ],
        room=1000,  # what happened is worth more than an even edge
    )


def blame(result: "Blame") -> list[Line]:
    rows = result["lines"]
    names = [_source(row) for row in rows]
    size = max(map(len, names), default=0)
    digits = len(str(rows[-1]["line"] if rows else 0))
    lines: list[Line] = [
        [
            (name.ljust(size), "cyan" if row["mission"] else "dim"),
            (f" {row['line']:>{digits}}) ", "dim"),
            row["text"],
        ]
        for name, row in zip(names, rows, strict=True)
    ]
    if unsure := list(dict.fromkeys(name for row in rows for name in row["candidates"])):
        lines += ["", f"?: squashed, and written by one of {listing(unsure)}."]
    for feature in result["features"]:
        lines += ["", *_story(feature)]
    return lines


def _source(row: "BlamedLine") -> str:
    if row["mission"]:
        return one_line(f"{row['mission']}/{row['feature'] or '?'}")
    return row["commit"][:8] if row["commit"].strip("0") else "(not committed)"


def _story(feature: "Story") -> list[Line]:
    said = [
        ("asked", feature["description"]),
        *(("to fix", finding) for finding in feature["fixes"]),
        ("it said", feature["summary"]),
        *(("handoff", handoff["path"]) for handoff in feature["handoffs"]),
    ]
    lines: list[Line] = [(f"{feature['mission']}/{feature['id']}", "bold")]
    for label, text in said:
        lines += prose(one_line(text, 400), (f"  {label:9}", "dim"))
    for a in feature["assertions"]:
        lines += prose(f"{a['id']} ({a['status']}) {one_line(a['text'])}", ("  fulfills ", "dim"))
    return lines
