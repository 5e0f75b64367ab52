"""The report for a terminal."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gitmission.model.report import CommandRow, Concern, Evidence, FeatureEntry, Report, Round
from gitmission.model.text import one_line
from gitmission.views.report import summary
from gitmission.views.terminal import Line, Span, prose, width

T = TypeVar("T")
MOST = 40
"""Entries in a list of evidence. What needs a person is never cut."""
_COLOURS = {"good": "green", "bad": "red", "warn": "yellow", "idle": "dim"}


def lines(report: Report) -> list[Line]:
    tip = f", at {report['tip'][:8]}" if report["tip"] else ""
    figures = ", ".join(f"{value} {label}" for value, label in summary.figures(report))
    blockers = [] if report["verdict"] == "cancelled" else report["blockers"]
    return [
        (summary.headline(report), _COLOURS[summary.tone(report["verdict"])]),
        "",
        (one_line(report["title"], width() or 200), "bold"),
        *prose(one_line(report["goal"], 1000)),
        "",
        *prose(f"{report['id']} into {report['base']}{tip}. {summary.standing(report)}"),
        *prose(f"{figures}."),
        *_section("Blocked by", blockers, lambda b: prose(b["message"], "  - ")),
        *_attention(report),
        *_section("Checks on the tip", report["checks"], _check),
        *_section("Assertions", report["assertions"], _assertion),
        *_section("Features", report["features"], _feature),
        *_section("Validation", report["validations"], _round),
        "",
        [
            "In full: ",
            (f"git mission report {report['id']} --format html", "bold"),
        ],
    ]


def _section(
    title: str, rows: Sequence[T], show: Callable[[T], list[Line]], most: int | None = MOST
) -> list[Line]:
    shown = [line for row in rows[:most] for line in show(row)]
    if most and len(rows) > most:
        shown.append((f"  … and {len(rows) - most} more", "dim"))
    return ["", (title, "bold"), *shown] if rows else []


def _attention(report: Report) -> list[Line]:
    topics = summary.topics(report).items()
    found = [line for topic, rows in topics for line in _section(topic.title, rows, _concern, None)]
    return found or ["", "Nothing was dismissed, skipped or contradicted."]


def _concern(concern: Concern) -> list[Line]:
    names = " ".join(filter(None, [concern["item"], concern["feature"]]))
    said = one_line("`".join(summary.pieces(concern)), 400)
    return [
        *prose(f"{names}: {said}" if names else said, "  - "),
        *prose(one_line(concern["outcome"], 400), "    "),
    ]


def _entry(word: str, what: str, *more: str) -> list[Line]:
    label: Span = f"  {word:13}", _COLOURS[summary.tone(word)]
    below = [line for text in more for line in prose(one_line(text, 400), " " * 15)]
    return [*prose(one_line(what, 400), label), *below]


def _check(row: CommandRow) -> list[Line]:
    return _entry(row["status"], row["command"])


def _assertion(row: Evidence) -> list[Line]:
    earlier = "Judged before the tip." if row["status"] != "pending" and not row["on_tip"] else ""
    evidence = row["evidence"] and f"Evidence: {row['evidence']}"
    return _entry(row["status"], f"{row['id']}: {row['text']}", evidence, earlier)


def _feature(row: FeatureEntry) -> list[Line]:
    commits = "".join(f" {commit[:8]}" for commit in row["commits"][-3:])
    return _entry(row["status"], f"{row['id']}{commits}: {summary.outcome(row)}")


def _round(row: Round) -> list[Line]:
    name = f"{row['kind']} of {row['milestone']}, round {row['round']}"
    return _entry(row["verdict"], f"{name}: {row['summary']}".rstrip(": "), *row["findings"][:5])
