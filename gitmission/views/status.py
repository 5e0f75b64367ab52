"""A mission's status, and the list of missions."""

import time
from collections import Counter
from typing import TYPE_CHECKING

from gitmission.model.names import short_id
from gitmission.model.status import BlockerRow, FeatureRow, Status
from gitmission.model.text import count, one_line
from gitmission.views.terminal import (
    Line,
    Span,
    duration,
    money,
    next_step,
    prose,
    state,
    table,
    width,
)

if TYPE_CHECKING:
    from gitmission.git.record import Summary

MOST_FEATURES = 40
MOST_BLOCKERS = 10
_URGENCY = {"running": 0, "failed": 1, "pending": 2}


def full(status: Status, every: bool = False) -> list[Line]:
    features = status["features"]
    lines = [
        *heading(status),
        "",
        *feature_table(features, len(features) if every else MOST_FEATURES),
    ]
    if tally := Counter(assertion["status"] for assertion in status["assertions"]):
        lines += ["", "Assertions: " + ", ".join(f"{n} {word}" for word, n in tally.items())]
    return [*lines, *outlook(status, every)]


def brief(status: Status) -> list[Line]:
    """How a command that changed the mission ends."""
    return [*heading(status), *outlook(status)]


def heading(status: Status) -> list[Line]:
    built = [f for f in status["features"] if f["kind"] in ("work", "fix")]
    wanted = [f for f in built if f["status"] != "cancelled"]
    done = sum(f["status"] == "done" for f in wanted)
    facts = [f"{done} of {count(len(wanted), 'feature')} done", f"base {status['base']}"]
    facts += filter(None, [money(status["usage"]["cost_usd"])])
    word, reason = state(status["state"]), status["reason"]
    if status["state"] == "blocked" and not status["blockers"]:
        word, reason = ("ready to merge", "green"), ""
    lines: list[Line] = [
        [(status["id"], "bold"), ": ", one_line(status["title"])],
        [word, ", ", ", ".join(facts)],
    ]
    said = reason, status["run"]["doing"] if "run" in status else ""
    return [*lines, *(one_line(text, 400) for text in said if text)]


def feature_table(features: list[FeatureRow], most: int, room: int | None = None) -> list[Line]:
    """In plan order. Where not all fit, those that need attention stay."""
    urgent = sorted(range(len(features)), key=lambda n: _URGENCY.get(features[n]["status"], 3))
    room = room or width()
    lines = table([_cells(features[n], bool(room)) for n in sorted(urgent[:most])], "  ", room)
    if hidden := Counter(features[n]["status"] for n in urgent[most:]):
        rest = ", ".join(f"{n} {word}" for word, n in hidden.items())
        lines.append((f"  … and {rest} (status --all shows them)", "dim"))
    return lines


def _cells(row: FeatureRow, narrow: bool) -> list[Span]:
    word = "interrupted" if row.get("interrupted") else row["status"]
    agent, seconds, cost, note = row["agent"], row["seconds"], row["cost_usd"], row["note"]
    tries = row["attempts"]
    if now := row.get("activity"):
        word = now["phase"]
        agent = now["agent"]
        note = now["action"]
        tries = tries + 1
        seconds += time.time() - now["since"]
        if (spent := now.get("cost_usd")) is not None:
            cost = (cost or 0) + spent
    return [
        state(word),
        short_id(row["id"], row["kind"]) if narrow else row["id"],
        (agent or "", "dim"),
        f"try {tries}" if tries > 1 else "",
        duration(seconds) if seconds else "",
        money(cost),
        (note, "dim"),
    ]


def outlook(status: Status, every: bool = False) -> list[Line]:
    """What blocks, and which command comes next."""
    lines: list[Line] = []
    shown = status["blockers"]
    if not every:  # what a run settles by itself would bury what needs a person
        causes = [b for b in shown if b["next"] != f"git mission run {status['id']}"]
        shown = causes if causes or status["state"] != "blocked" else shown
    if shown and status["state"] != "cancelled":
        lines += ["", ("Blocked by:", "bold"), *blockers(shown, every)]
    if status["warnings"] or status["next"]:
        lines += ["", *((warning, "yellow") for warning in status["warnings"])]
    if status["next"]:
        lines.append(next_step(status["next"]))
    return lines


def blockers(rows: list[BlockerRow], every: bool = False) -> list[Line]:
    shown = rows if every else rows[:MOST_BLOCKERS]
    lines = [line for row in shown for line in prose(row["message"], "  ", "    ")]
    if more := len(rows) - len(shown):
        lines.append((f"  … and {more} more", "dim"))
    return lines


def listing(missions: "list[Summary]") -> list[Line]:
    if not missions:
        return [
            "There is no mission yet. Make one with: git mission plan GOAL",
            "Or fetch your team's with: git mission sync",
        ]
    return table(
        [
            [
                (m["id"], "bold"),
                state(m["state"]),
                f"{m['done']}/{m['features']}",
                count(m["open_items"], "open item") if m["open_items"] else "",
                m["title"],
            ]
            for m in missions
        ]
    )
