"""Lay out a mission's attempts over time. Long spells in which nothing ran are cut out."""

from bisect import bisect_right
from datetime import UTC, datetime
from typing import NamedTuple

from gitmission.model.report import AttemptRow, FeatureEntry, Report
from gitmission.rules.report import moment
from gitmission.views.report.summary import tone

MOST_NAMED = 30
"""With more features than this, they share rows."""
CUT = 0.02
"""The share of the width that stands for a spell left out."""
TICKS = 6


class Bar(NamedTuple):
    feature: str
    attempt: AttemptRow
    tone: str
    seconds: float
    left: float
    width: float


class Timeline(NamedTuple):
    """Places are percentages of the width."""

    rows: list[tuple[str, list[Bar]]]
    ticks: list[tuple[float, str]]
    cuts: list[tuple[float, float, float]]
    """Each spell's place, width and seconds."""


class _Scale:
    def __init__(self, spans: list[tuple[float, float]], busy: float) -> None:
        self.starts, self.offsets = [spans[0][0]], [0.0]
        self.idle: list[tuple[float, float]] = []
        self.gap, reached = max(busy, 0.001) * CUT, spans[0][0]
        for start, end in spans:
            if start - reached > max(10 * self.gap, 60):
                self.idle.append((self._along(reached), start - reached))
                self.offsets.append(self._along(reached) + self.gap)
                self.starts.append(start)
            reached = max(reached, end)
        self.length = self._along(reached) or 1

    def _along(self, time: float) -> float:
        part = bisect_right(self.starts, time) - 1
        return self.offsets[part] + time - self.starts[part]

    def share(self, seconds: float) -> float:
        return round(100 * seconds / self.length, 3)

    def place(self, time: float) -> float:
        return self.share(self._along(time))

    def time(self, place: float) -> datetime:
        along = place * self.length / 100
        part = bisect_right(self.offsets, along) - 1
        return datetime.fromtimestamp(self.starts[part] + along - self.offsets[part], UTC)


def lay_out(report: Report) -> Timeline | None:
    entries: list[FeatureEntry] = [*report["features"], *report["validations"]]
    timed = [
        (moment(attempt["started"]), moment(attempt["ended"]), entry["id"], attempt)
        for entry in entries
        for attempt in entry["attempts"]
    ]
    if not timed:
        return None
    timed.sort(key=lambda row: row[:2])
    scale = _Scale([row[:2] for row in timed], report["elapsed_seconds"])
    bars = [
        Bar(name, a, _tone(a), end - start, scale.place(start), scale.share(end - start))
        for start, end, name, a in timed
    ]
    form = "%H:%M:%S" if scale.length < 600 else "%H:%M"
    if scale.time(0).date() != scale.time(100).date():
        form = f"%b %d {form}"
    places = [100 * n / TICKS for n in range(TICKS + 1)]
    return Timeline(
        _rows(bars),
        [(round(place, 3), scale.time(place).strftime(form)) for place in places],
        [(scale.share(at), scale.share(scale.gap), seconds) for at, seconds in scale.idle],
    )


def _tone(attempt: AttemptRow) -> str:
    return "judge" if attempt["result"] == "judged" else tone(attempt["result"])


def _rows(bars: list[Bar]) -> list[tuple[str, list[Bar]]]:
    named: dict[str, list[Bar]] = {}
    for bar in bars:
        named.setdefault(bar.feature, []).append(bar)
    if len(named) <= MOST_NAMED:
        return list(named.items())
    lanes: list[list[Bar]] = []
    for bar in bars:
        free = (lane for lane in lanes if lane[-1].left + lane[-1].width <= bar.left + 0.002)
        if lane := next(free, None):
            lane.append(bar)
        else:
            lanes.append([bar])
    return [("", lane) for lane in lanes]
