"""The report: the verdict first, then what needs a human eye, at any size and with any text."""

import json
import os
import re
import sys
from html.parser import HTMLParser

import pytest
import real
from harness import feature
from histories import History
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from gitmission.model.mission import Branch, Mission
from gitmission.model.record import Account, Merge
from gitmission.model.text import one_line
from gitmission.rules.report import compose
from gitmission.views import terminal
from gitmission.views.report import escape, html, md, text

HOSTILE = (
    " @team fixes #12 GH-3 <img src=x onerror=alert(1)> </details></svg> [x](//example.com) **b**"
    ' | ` ``` "] --> x\n# Title\n- [x] done\x1b[2J https://example.com/o/r/issues/4 :tada: $x$'
)
LIVE = re.compile(r"@\w|#\d|GH-\d|https://|/issues/\d|:tada:|\x1b")
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])

WORKER = """
case $F$N in
a1) touch a.txt; say 'outcome: success' 'summary: Done.' \
      'verification: [{command: test -s a.txt, exit_code: 0}]' ;;
b1) rm tests/test_old.py; echo x >ci.yml; echo TOKEN=1 >.env; build
    echo 'issues: [{severity: non_blocking, description: It is slow.}]' >>$GIT_MISSION_HANDOFF ;;
*) build ;;
esac
"""


def report_of(size, words="", **head):
    history = History(size, "c" * 40, "d" * 40, words)
    mission = Mission(head=history.head).after([*history.documents, history.head.but(**head)])
    accounts = [document for document in history.documents if isinstance(document, Account)]
    return compose(mission, Branch("c" * 40, "d" * 40, {}), accounts)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_the_verdict_comes_first_and_then_what_needs_a_human_eye(repo):
    repo.commit({"tests/test_old.py": "pass\n"})
    repo.agent(WORKER)
    repo.settings(protect=["ci.yml"], triage=False)
    repo.create(
        feature("a", verify=["test -s a.txt"], fulfills=["A-1"]),
        feature("b", needs=["a"]),
        assertions=[{"id": "A-1", "text": "a is there.", "run": "test -f a.txt"}],
    )
    assert "<h1>A mission</h1>" in repo.mission("report", "--format", "html").stdout
    repo.mission("run", code=1)
    assert repo.mission("report").stdout.startswith("## ⚠️ Not ready: 3 blockers\n")
    repo.mission("dismiss", *(item["id"] for item in repo.json("items")), "--reason", "Agreed.")

    report, page = repo.json("report"), repo.mission("report").stdout

    assert [(c["topic"], c["feature"]) for c in report["attention"]] == [
        ("uncovered", None),
        ("uncovered", None),
        ("deleted_tests", "b"),
        ("protected", "b"),
        ("dismissed", "b"),
        ("contradicted", "a"),
        ("secret", "b"),
    ]
    assert [f["files"] for f in report["features"]] == [
        ["a.txt"],
        ["b.txt", "ci.yml", "tests/test_old.py"],
    ]
    in_order = [
        "## ✅ Ready to merge",
        "This mission has no checks",
        "It is slow.<br>↳ Dismissed by Test: Agreed.",
        "said that it passed, but `test -s a.txt` exited with 1",
        "| ✅&nbsp;passed | `A-1` a is there. | We ran it: test -f a.txt |",
        "n0 --> n1",
        repo.git("rev-parse", "--short=10", "mission/m~1"),
    ]
    assert [page.index(part) for part in in_order] == sorted(map(page.index, in_order))
    plain = repo.mission("report", "--format", "text").stdout
    assert plain.startswith("Ready to merge\n")
    assert "b: It is slow.\n    Dismissed by Test: Agreed." in plain


def test_on_a_terminal_the_report_is_broken_between_words_to_fit(monkeypatch, capsys):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(sys.stdout, "fileno", lambda: 1)
    monkeypatch.setattr(os, "get_terminal_size", lambda _: os.terminal_size((80, 24)))
    monkeypatch.setattr(terminal, "colour", False)

    terminal.write(text.lines(report_of(50, " unbroken" * 12)))

    shown = capsys.readouterr().out
    assert max(map(len, shown.split("\n"))) <= 80
    assert set(re.findall(r"\bunb\w*(?![\w…])", shown)) == {"unbroken"}
    assert "… and 10 more" in shown


def test_a_forced_merge_is_the_verdict():
    by = History(1, "", "").by
    merge = Merge(commit="c" * 40, by=by, forced_past=["a has not landed"])

    page = md.render(report_of(5, state="merged", merge=merge))

    assert page.startswith("## ❌ Merged past the gate\n")
    assert "1 blocker stood: a has not landed<br>↳ Merged by Test: Meant." in page


@pytest.mark.parametrize(("size", "words"), [(2000, ""), (250, " <&>字" * 100)])
def test_markdown_fits_a_pull_request_and_keeps_what_needs_an_eye(size, words):
    report = report_of(size, words)
    page = md.render(report, record_url="https://example.com/o/r/blob/missions")

    assert len(page.encode()) <= md.ROOM
    assert f"of {size} are left out" in page
    assert all(concern["item"] in page for concern in report["attention"] if concern["item"])
    assert len(md.render(report, room=3000).encode()) <= 3000


@pytest.mark.parametrize("size", [5, 40])
def test_other_peoples_text_changes_no_markup(size):
    plain, hostile = report_of(size, " words"), report_of(size, HOSTILE)

    assert not LIVE.search(re.sub(r"`[^\n]*`|stroke:#\w+", "", md.render(hostile)))
    assert not re.search(r"fixes #\d|GH-\d|/issues/\d|\x1b", md.render(hostile))
    for render in html.render, lambda report: MARKDOWN.render(md.render(report)):
        assert Page(render(hostile)).tags == Page(render(plain)).tags
        assert "<img src=x onerror=alert(1)>" in Page(render(hostile)).text
    for line in (
        md.render(hostile).split("```mermaid\n")[1].split("\n  classDef")[0].split("\n")[1:]
    ):
        assert re.fullmatch(r'  n\d+(\["[^"<>`#\[\]]+"\]:::\w+| --> n\d+)', line)


@given(
    st.lists(st.sampled_from([*"\\`*_{}[]()<>#+-=.!|~$&@:/ \n1a", "www.", "&amp;"])).map("".join)
)
def test_escaped_text_reads_as_it_was_written(words):
    for form, tags in ("{}", ["p"]), ("- {}", ["ul", "li"]), ("> {}", ["blockquote", "p"]):
        page = Page(MARKDOWN.render(form.format(escape.text(words) or "x")))
        assert page.tags == tags
        assert page.text.replace(escape.BREAK, "").strip() == (one_line(words) or "x")
    assert Page(MARKDOWN.render(f"x {escape.code(words)}")).tags == ["p", "code"]


MEASURE = """<script>addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const overlaps = (selector) => all(selector).map(box).filter((a, n, boxes) => boxes.slice(0, n)
    .some((b) => a.left + 2 < b.right && b.left + 2 < a.right
      && a.top < b.bottom && b.top < a.bottom));
  document.title = JSON.stringify({
    page: getComputedStyle(document.body).backgroundColor,
    sideways: document.documentElement.scrollWidth > innerWidth,
    nodes: all(".node").length,
    bars: all(".bar").filter((bar) => box(bar).width > 0).length,
    overlaps: overlaps(".node rect").length + overlaps(".bar").length,
    spilt: all(".node").filter((node) =>
      box(node.querySelector("text")).right > box(node.querySelector("rect")).right).length,
    dangling: all("a").filter((a) => !document.querySelector(a.getAttribute("href"))).length,
    fetched: performance.getEntriesByType("resource").length,
  });
})</script>"""


@pytest.mark.parametrize(
    ("size", "width", "scheme", "colour"),
    [(5, 500, 1, "rgb(246, 247, 249)"), (250, 1200, 0, "rgb(14, 17, 22)")],
    ids=["small-narrow-light", "large-wide-dark"],
)
def test_the_page_is_laid_out_well_in_a_browser(repo, size, width, scheme, colour):
    browser, report = real.system("chromium"), report_of(size, HOSTILE)
    page = html.render(report).replace("<meta http-equiv", f"{MEASURE}<meta http-equiv")
    repo.write({"report.html": page})
    real.isolate(repo, "sleep", "600")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

    shown = repo.run(
        browser,
        *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", *quiet],
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={repo.folder / 'browser'}",
        f"--window-size={width},900",
        f"--blink-settings=preferredColorScheme={scheme}",
        "--dump-dom",
        (repo.path / "report.html").as_uri(),
    ).stdout

    assert json.loads(re.search("<title>(.*?)</title>", shown)[1]) == {
        "page": colour,
        "sideways": False,
        "nodes": size,
        "bars": sum(len(row["attempts"]) for row in report["features"] + report["validations"]),
        **dict.fromkeys(["overlaps", "spilt", "dangling", "fetched"], 0),
    }
