"""The manual's examples work."""

import re
import shlex

import click
import pytest
from harness import ROOT, script

from gitmission.cli import cli
from gitmission.errors import BadInput
from gitmission.model import yamlio
from gitmission.model.document import parse
from gitmission.model.handoff import Handoff
from gitmission.model.settings import Settings
from gitmission.model.triage import Sorting
from gitmission.ops.create import read_plan

PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
NOT_OURS = {"repos", "reference-transaction", "pre-push"}  # other tools' YAML


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def accepted(data):
    readers = [lambda d, m=model: parse(m, d, "", "") for model in (Settings, Handoff, Sorting)]
    for read in read_plan, *readers:
        try:
            return read(data)
        except BadInput:
            continue
    return NOT_OURS & set(yamlio.load(data))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_names_only_real_commands_options_keys_and_pages(page):
    text = page.read_text()
    for block in blocks(page, "yaml"):
        assert accepted(block.encode()), block
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    code = [*blocks(page, "(?:sh|console)"), *re.findall(r"`([^`\n]+)`", text)]
    for line in re.findall(r"git mission ([a-z][^#|)\n]*)", "\n".join(code)):
        words, command = re.sub(r'"[^"]*"', "", line).replace("[", "").replace("]", "").split(), cli
        while isinstance(command, click.Group) and words and words[0].isalpha():
            command = command.get_command(click.Context(command), words.pop(0))
            assert command, line
        known = {flag for param in command.params for flag in param.opts + param.secondary_opts}
        assert {w for w in words if re.match(r"--?\w", w)} <= known | {"-h", "--help"}, line


def test_the_tutorial_ends_with_the_work_on_main(repo):
    plan = "title: CSV\nfeatures: [{id: csv, description: Add it.}]"
    repo.agent(planner=f"say {shlex.quote(plan)}")
    config = repo.machine.home / ".config/gitmission/config.yaml"
    config.parent.mkdir(parents=True)
    config.write_text(f"agents: {{bot: {{command: {repo.folder}/bot}}}}\n")
    steps = "".join(blocks(ROOT / "docs/tutorial.md", "sh"))

    repo.run("sh", "-ec", steps.replace("mission plan", "mission plan --yes"))

    assert "csv.txt" in repo.files("main")


def examples(page, heading):
    """The commands under a heading, without prompts and output."""
    section = (ROOT / f"docs/{page}.md").read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    kind, text = re.search(r"```(sh|console)\n(.*?)```", section, re.DOTALL).groups()
    return text if kind == "sh" else "".join(re.findall(r"(?m)^\$ (.*\n)", text))


def test_the_example_plan_goes_through_the_examples_of_the_other_pages(repo):
    script(repo.folder / "bin/pytest", "#!/bin/sh\n")
    repo.env |= {"PATH": f"{repo.folder}/bin:{repo.env['PATH']}", "EDITOR": "touch"}
    files = ["scripts/roundtrip.py", "app/__init__.py", "src/report.py", "design.md", "notes"]
    repo.commit({"src/export.py": "pass\n" * 60, **dict.fromkeys(files, "pass\n")})
    repo.settings(validators=[], agents={"codex": {"command": str(repo.folder / "bot")}})
    repo.mission("create", "-", stdin=blocks(ROOT / "docs/plans.md", "yaml")[0])

    def run(page, heading):
        return repo.run("sh", "-ec", examples(page, heading)).stdout

    assert "api/notes.md" in run("planning", "Artifacts")
    repo.mission("take", "endpoint")
    repo.mission("run", code=1)
    run("steering", "Build a feature yourself")
    assert "app/routes.py" in repo.files("mission/csv-export")
    assert "These depend on it: endpoint" in run("steering", "Undo a landed feature")
    assert "revert writer" in run("review", "What happened")
    assert " 60) pass" in run("review", "Why a line is there")
    assert "It buffers the whole report" in run("review", "The report")


def test_the_python_example_merges_its_mission(repo):
    repo.settings()
    repo.run("python", "-c", *blocks(ROOT / "docs/python.md", "python"))
    assert {"French.txt", "German.txt"} <= set(repo.files("main"))


def test_the_python_page_lists_real_functions():
    rows = re.findall(
        r"^\| (`.*`) \| (.*) \|$", (ROOT / "docs/python.md").read_text(), re.MULTILINE
    )
    assert rows
    for modules, functions in rows:
        for name in re.findall(r"`(\w+)`", modules):
            module = __import__(f"gitmission.ops.{name}", fromlist=[name])
            for function in re.findall(r"`(\w+)`", functions) or [name]:
                assert callable(getattr(module, function))


def test_the_architecture_page_names_real_files():
    table = (ROOT / "docs/architecture.md").read_text().partition("| Concern")[2].split("\n\n")[0]
    head, _, *rows = (line.split("|")[-5:-1] for line in table.split("\n"))
    assert rows
    for row in rows:
        for folder, cell in zip(head, row, strict=True):
            there = {path.stem for path in (ROOT / "gitmission" / folder.strip(" `")).iterdir()}
            assert set(re.findall(r"`(\w+)`", cell)) <= there


def test_only_the_git_folder_runs_git():
    call = re.compile(r"""\b(?:repo|worktree|Git\(.*?\))(?:\.run|\.ask)?\(\s*["*]""")
    files = [path for path in ROOT.glob("gitmission/**/*.py") if call.search(path.read_text())]
    assert {path.parent.name for path in files} == {"git"}
