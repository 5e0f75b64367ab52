"""The report as Markdown that fits a pull request, whatever the mission's size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

from gitmission.model.report import CommandRow, Concern, Evidence, FeatureEntry, Report, Round
from gitmission.model.text import first
from gitmission.views.report import mermaid, summary
from gitmission.views.report.escape import code, text
from gitmission.views.terminal import duration, money

T = TypeVar("T")
ROOM = 60_000
"""In bytes. GitHub takes 65,536 characters, and people add to a body."""
FOLD = 15
_SIGNS = {"good": "✅", "bad": "❌", "warn": "⚠️", "idle": "⚪"}


def render(report: Report, room: int = ROOM, record_url: str | None = None) -> str:
    """Lists are cut until it fits, those that need a human eye last.

    With `record_url`, where the record's files are on the web, features link to their handoffs.
    """
    for most in 300, 150, 75, 40, 20, 10, 5, 2, 0:
        page = "\n".join(_Page(report, most, record_url).lines()).strip() + "\n"
        if len(page.encode()) <= room:
            return page
    return f"**{summary.headline(report)}.** The rest: `git mission report {report['id']}`\n"


def _marked(word: str) -> str:
    return f"{_SIGNS[summary.tone(word)]}&nbsp;{word}"


@dataclass(frozen=True)
class _Page:
    report: Report
    most: int
    """Rows in a table."""
    record_url: str | None

    def lines(self) -> list[str]:
        report = self.report
        assertions, features = report["assertions"], report["features"]
        return [
            *self._verdict(),
            *self._attention(),
            *self._list("### Checks on the tip", report["checks"], self._check, self.most),
            *self._table(
                "Assertions",
                ["Result", "Assertion", "Evidence"],
                self._chosen(assertions, lambda a: a["status"] != "passed" or not a["on_tip"]),
                len(assertions),
                self._assertion,
            ),
            *self._table(
                "Features",
                ["Status", "Feature", "What was done", "Commits", "Effort"],
                self._chosen(features, lambda f: (f["status"] == "failed") + (not f["commits"])),
                len(features),
                self._feature,
                mermaid.graph(report) if self.most else [],
            ),
            *self._table(
                "Validation",
                ["Verdict", "Round", "What it said", "On", "Effort"],
                self._chosen(report["validations"], lambda v: v["verdict"] != "passed"),
                len(report["validations"]),
                self._round,
            ),
            "",
            f"Everything, with a timeline: `git mission report {report['id']} --format html`",
        ]

    def _verdict(self) -> list[str]:
        report = self.report
        sign = _SIGNS[summary.tone(self.report["verdict"])]
        where = f"Mission {code(report['id'])} into {code(report['base'])}"
        where += f", at {text(report['tip'][:10])}" if report["tip"] else ""
        figures = (f"**{text(value)}** {label}" for value, label in summary.figures(report))
        blockers = [] if report["verdict"] == "cancelled" else report["blockers"]
        return [
            f"## {sign} {summary.headline(report)}",
            "",
            f"**{text(report['title'])}**",
            *(["", f"> {text(report['goal'], 1000)}"] if report["goal"].strip() else []),
            "",
            " · ".join(figures),
            "",
            f"{where}. {text(summary.standing(report))}".strip(),
            *self._list("### Blocked by", blockers, lambda b: text(b["message"], 300), 10),
        ]

    def _attention(self) -> list[str]:
        lines = ["", "### Needs a human eye"]
        topics = summary.topics(self.report)
        for topic, concerns in topics.items():
            title = f"**{topic.title}** ({len(concerns)})"
            lines += self._list(title, concerns, self._concern, 4 * self.most + 1)
        return lines if topics else [*lines, "", "Nothing was dismissed, skipped or contradicted."]

    @staticmethod
    def _concern(concern: Concern) -> str:
        words = [code(concern["feature"])] if concern["feature"] else []
        words += [(text, code)[n % 2](p, 400) for n, p in enumerate(summary.pieces(concern))]
        if concern["outcome"]:
            words[-1] += f"<br>↳ {text(concern['outcome'], 300)}"
        return " ".join([*words, *([code(concern["item"])] if concern["item"] else [])])

    @staticmethod
    def _check(check: CommandRow) -> str:
        return f"{_marked(check['status'])} {code(check['command'])}"

    @staticmethod
    def _assertion(row: Evidence) -> list[str]:
        evidence = text(row["evidence"], 300)
        if row["run"] and row["status"] == "passed":
            evidence = f"We ran it: {text(row['run'], 300)}"
        earlier = "<br>before the tip" if row["status"] != "pending" and not row["on_tip"] else ""
        said = f"{code(row['id'])} {text(row['text'], 300)}"
        return [_marked(row["status"]) + earlier, said, evidence]

    def _feature(self, row: FeatureEntry) -> list[str]:
        return [
            _marked(row["status"]),
            self._linked(code(row["id"]), row),
            text(summary.outcome(row)),
            " ".join(text(commit[:10]) for commit in row["commits"][-3:]),
            _effort(row),
        ]

    def _round(self, row: Round) -> list[str]:
        name = f"{row['kind']} of {text(row['milestone'], 60)}, round {row['round']}"
        findings = [f"• {text(found)}" for found in row["findings"]]
        said = [text(row["summary"]), *first(findings, 5)]
        return [
            _marked(row["verdict"]),
            self._linked(name, row),
            "<br>".join(filter(None, said)),
            text((row["commit"] or "")[:10]),
            _effort(row),
        ]

    def _linked(self, name: str, row: FeatureEntry) -> str:
        if not (self.record_url and row["attempts"]):
            return name
        return f"[{name}]({self.record_url}/{quote(row['attempts'][-1]['handoff'])})"

    def _chosen(self, rows: Sequence[T], urgency: Callable[[T], int]) -> list[T]:
        """The most urgent rows that fit, in their own order."""
        ranked = sorted(range(len(rows)), key=lambda n: -urgency(rows[n]))
        return [rows[n] for n in sorted(ranked[: self.most])]

    @staticmethod
    def _list(title: str, rows: Sequence[T], show: Callable[[T], str], most: int) -> list[str]:
        more = [f"- … and {len(rows) - most} more"] if len(rows) > most else []
        return ["", title, "", *(f"- {show(row)}" for row in rows[:most]), *more] if rows else []

    @staticmethod
    def _table(
        title: str,
        columns: list[str],
        rows: list[T],
        total: int,
        cells: Callable[[T], list[str]],
        figure: Sequence[str] = (),
    ) -> list[str]:
        if not total:
            return []
        grid = [columns, ["---"] * len(columns), *map(cells, rows)] if rows else []
        lines = [f"| {' | '.join(row)} |" for row in grid]
        if len(rows) > FOLD:
            lines = [f"<details><summary>Show {len(rows)}</summary>", "", *lines, "", "</details>"]
        if more := total - len(rows):
            lines += ["", f"{more} of {total} are left out for lack of room."]
        return ["", f"### {title}", "", *([*figure, ""] if figure else []), *lines]


def _effort(row: FeatureEntry) -> str:
    tries = len(row["attempts"])
    parts = [
        f"{tries}&nbsp;attempts" if tries > 1 else "",
        duration(row["seconds"]) if tries else "",
        text(money(row["cost_usd"])),
    ]
    return ", ".join(filter(None, parts))
