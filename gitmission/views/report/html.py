"""The report as one HTML file that runs no script and fetches nothing."""

import jinja2

from gitmission.local import places
from gitmission.model.report import Report
from gitmission.model.text import clip, count, one_line, printable
from gitmission.views.report import graph, summary, timeline
from gitmission.views.terminal import duration, money


def render(report: Report) -> str:
    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(places.shipped("templates") / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    jinja.filters |= {
        "clip": clip,
        "counted": count,
        "duration": duration,
        "line": one_line,
        "money": money,
        "tone": summary.tone,
    }
    page = jinja.get_template("page.html").render(
        report=report,
        summary=summary,
        timeline=timeline.lay_out(report),
        graph=graph.lay_out(report),
        box=(graph.WIDTH, graph.HEIGHT),
    )
    return printable(page)
