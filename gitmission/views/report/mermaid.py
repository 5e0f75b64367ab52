"""The feature graph for Markdown. A mission too large to read that way shows its milestones."""

from gitmission.model.report import Report
from gitmission.views.report import summary
from gitmission.views.report.escape import label

MOST_NODES = 30
MOST_EDGES = 120
_STROKES = {"good": "#2da44e", "bad": "#e5534b", "idle": "#8c959f"}


def graph(report: Report) -> list[str]:
    features = report["features"]
    if len(features) <= MOST_NODES:
        nodes = {f["id"]: (label(f["id"]), summary.tone(f["status"])) for f in features}
        home = {name: name for name in nodes}
    else:
        nodes = _milestones(report)
        home = {f["id"]: f["milestone"] for f in features}
    number = {name: n for n, name in enumerate(list(nodes)[:MOST_NODES])}
    pairs = {(home.get(need, ""), home[f["id"]]): None for f in features for need in f["needs"]}
    edges = [(a, b) for a, b in pairs if a != b and a in number and b in number]
    lines = ["```mermaid", f"flowchart {'LR' if len(edges) < 8 else 'TD'}"]
    for name, n in number.items():
        words, tone = nodes[name]
        lines.append(f'  n{n}["{summary.MARKS[tone]} {words}"]:::{tone}')
    if more := len(nodes) - len(number):
        lines.append(f'  more["and {more} more"]')
    lines += [f"  n{number[a]} --> n{number[b]}" for a, b in edges[:MOST_EDGES]]
    lines += [f"  classDef {tone} stroke:{c},stroke-width:2px" for tone, c in _STROKES.items()]
    return [*lines, "```"]


def _milestones(report: Report) -> dict[str, tuple[str, str]]:
    nodes = {}
    for name, features in summary.milestones(report).items():
        statuses = {feature["status"] for feature in features}
        tone = "bad" if "failed" in statuses else "idle" if "pending" in statuses else "good"
        nodes[name] = f"{label(name)}, {summary.progress(features)}", tone
    return nodes
