"""Lay out the feature graph: a band for each milestone, read like lines of text."""

import math
import textwrap
from collections import defaultdict
from graphlib import TopologicalSorter
from typing import NamedTuple

from gitmission.model.report import FeatureEntry, Report
from gitmission.model.text import one_line
from gitmission.views.report.summary import milestones, progress

COLUMNS, WIDTH, HEIGHT = 6, 144, 34
STEP_X, STEP_Y, MARGIN, TITLE = 168, 42, 12, 34
LETTERS = 18
TALLEST = 6
"""More features than this at one depth spread over several columns."""
MOST_EDGES = 12
"""Into one feature. Its entry in the list names them all."""


class Node(NamedTuple):
    feature: FeatureEntry
    label: list[str]
    x: int
    y: int
    edges: list[tuple[str, bool]]
    """An SVG path from each feature that it needs, and whether that one is on the same line."""


class Band(NamedTuple):
    name: str
    progress: str
    y: int
    height: int


class Graph(NamedTuple):
    bands: list[Band]
    nodes: list[Node]
    """Last first, so that an edge passes under the features between its ends."""
    width: int
    height: int


def lay_out(report: Report) -> Graph:
    bands, y = [], 0
    places: dict[str, tuple[int, int, int]] = {}
    features = []
    for name, members in milestones(report).items():
        top, y, columns = y, y + TITLE, _columns(members)
        for first in range(0, len(columns), COLUMNS):
            line = columns[first : first + COLUMNS]
            for across, column in enumerate(line):
                for down, feature in enumerate(column):
                    places[feature["id"]] = MARGIN + across * STEP_X, y + down * STEP_Y, y
                    features.append(feature)
            y += max(map(len, line)) * STEP_Y + 6
        bands.append(Band(name, progress(members), top, y - top))
        y += 8
    nodes = []
    for feature in reversed(features):
        here, needs = places[feature["id"]], feature["needs"][-MOST_EDGES:]
        edges = [_edge(places[need], here) for need in needs if need in places]
        nodes.append(Node(feature, _label(feature["id"]), here[0], here[1], edges))
    return Graph(bands, nodes, 2 * MARGIN + (COLUMNS - 1) * STEP_X + WIDTH, y - 8)


def _label(name: str) -> list[str]:
    first, *rest = textwrap.wrap(name, LETTERS)
    return [first, one_line("".join(rest), LETTERS)] if rest else [first]


def _columns(members: list[FeatureEntry]) -> list[list[FeatureEntry]]:
    """Each feature stands to the right of those in its milestone that it needs."""
    needs = {feature["id"]: feature["needs"] for feature in members}
    depth: dict[str, int] = {}
    for name in TopologicalSorter(needs).static_order():
        if name in needs:
            depth[name] = 1 + max((depth.get(need, 0) for need in needs[name]), default=0)
    layers = defaultdict(list)
    for feature in members:
        layers[depth[feature["id"]]].append(feature)
    columns = []
    for _, layer in sorted(layers.items()):
        tall = TALLEST if len(layer) <= TALLEST else math.ceil(len(layer) / COLUMNS)
        columns += [layer[n : n + tall] for n in range(0, len(layer), tall)]
    return columns


def _edge(source: tuple[int, int, int], target: tuple[int, int, int]) -> tuple[str, bool]:
    x1, y1, x2, y2 = source[0] + WIDTH, source[1] + HEIGHT // 2, target[0], target[1] + HEIGHT // 2
    if y1 == y2 and x2 - x1 > STEP_X:  # over the features in between
        over = y1 - HEIGHT // 2 - 4
        rise, fall = f"C{x1 + 12} {y1} {x1 + 8} {over}", f"C{x2 - 12} {over} {x2 - 18} {y2}"
        return f"M{x1} {y1}{rise} {x1 + 24} {over}H{x2 - 26}{fall} {x2 - 1} {y2}", True
    if source[2] == target[2]:
        return f"M{x1} {y1}C{x1 + 16} {y1} {x2 - 20} {y2} {x2 - 1} {y2}", True
    x1, y1, x2, y2 = source[0] + WIDTH // 2, source[1] + HEIGHT, target[0] + WIDTH // 2, target[1]
    return f"M{x1} {y1}C{x1} {y1 + 24} {x2} {y2 - 28} {x2} {y2 - 1}", False
