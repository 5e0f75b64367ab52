"""The words and figures that every format of the report shares."""

from collections import defaultdict
from typing import NamedTuple

from gitmission.model.report import TOPICS, Concern, FeatureEntry, Report, Topic
from gitmission.model.text import count
from gitmission.views.terminal import duration, money

_TONES = {
    "good": ["ready", "merged", "done", "passed", "landed"],
    "bad": ["forced", "failed", "blocked", "no verdict"],
    "warn": ["not ready", "flaky", "raced", "found faults", "overruled"],
}
_TONE = {word: tone for tone, words in _TONES.items() for word in words}
MARKS = {"good": "✓", "bad": "✗", "warn": "!", "idle": "○"}


class Figure(NamedTuple):
    value: str
    label: str


def tone(word: str) -> str:
    return _TONE.get(word, "idle")


def headline(report: Report) -> str:
    return {
        "ready": "Ready to merge",
        "not ready": f"Not ready: {count(len(report['blockers']), 'blocker')}",
        "merged": "Merged",
        "forced": "Merged past the gate",
        "cancelled": "Cancelled",
    }[report["verdict"]]


def standing(report: Report) -> str:
    """The mission's state, where the verdict does not say it."""
    if report["reason"]:
        return f"It is {report['state']}: {report['reason']}"
    return f"It is {report['state']}." if report["verdict"] == "not ready" else ""


def pieces(concern: Concern) -> list[str]:
    """Its text, in which every second piece is a command that we ran."""
    said = concern["text"].removeprefix(f"{concern['feature']} ")
    if concern["topic"] != "contradicted":
        return [said]
    before, _, rest = said.partition("`")
    command, _, after = rest.rpartition("`")
    return [before, command, after]


def outcome(row: FeatureEntry) -> str:
    """What was done, why it failed, or else what is asked."""
    setback = row["attempts"][-1]["reason"] if row["status"] == "failed" and row["attempts"] else ""
    return (row["summary"] if row["status"] == "done" else setback) or row["description"]


def progress(features: list[FeatureEntry]) -> str:
    statuses = [feature["status"] for feature in features if feature["status"] != "cancelled"]
    return f"{statuses.count('done')} of {len(statuses)}"


def figures(report: Report) -> list[Figure]:
    """Only those that are known."""
    usage = report["usage"]
    found = [Figure(progress(report["features"]), "features done")]
    for name, rows in ("assertions", report["assertions"]), ("checks", report["checks"]):
        if rows:
            passed = sum(row["status"] in ("passed", "flaky") for row in rows)
            found.append(Figure(f"{passed} of {len(rows)}", f"{name} passed"))
    if report["agent_seconds"]:
        together = f"elapsed, {duration(report['agent_seconds'])} of agent time"
        found.append(Figure(duration(report["elapsed_seconds"]), together))
    if usage["cost_usd"] is not None:
        found.append(Figure(money(usage["cost_usd"]), "spent"))
    if tokens := (usage["input_tokens"] or 0) + (usage["output_tokens"] or 0):
        found.append(Figure(f"{tokens / 1e6:.1f}M" if tokens > 1e6 else f"{tokens:,}", "tokens"))
    return found


def topics(report: Report) -> dict[Topic, list[Concern]]:
    grouped = defaultdict(list)
    for concern in report["attention"]:
        grouped[TOPICS[concern["topic"]]].append(concern)
    return grouped


def milestones(report: Report) -> dict[str, list[FeatureEntry]]:
    grouped = defaultdict(list)
    for feature in report["features"]:
        grouped[feature["milestone"]].append(feature)
    return grouped
