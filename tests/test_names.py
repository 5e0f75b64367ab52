"""Ids, titles and paths are data: none becomes an option, leaves its folder or forges a trailer."""

import json
import subprocess

import pytest
from harness import feature
from hypothesis import given
from hypothesis import strategies as st

from gitmission.errors import BadInput
from gitmission.model.names import id_problem, slug, work_branch
from gitmission.ops.create import read_plan
from gitmission.rules.commit_message import message

FORGED = "x\n\nMission-Feature: other\nSigned-off-by: Boss <boss@example.com>\r\nFeature: other"


@pytest.mark.parametrize(
    "name",
    ["--force", "-x", "../up", "a/b", ".git", "a b", "a\n", "a\0", "a.lock", "@{u}", "a^", "*"],
)
def test_an_id_that_could_be_anything_but_a_name_is_refused(name):
    for plan in {"id": name, "features": [feature("a")]}, {"features": [feature(name)]}:
        with pytest.raises(BadInput):
            read_plan(json.dumps({"title": "T"} | plan).encode())


@given(st.text("ab1.-_+é/@{ lock", max_size=8) | st.text(max_size=90).map(slug))
def test_git_takes_every_id_that_we_do(name):
    if not id_problem(name):
        ref = f"refs/heads/{work_branch(name, name)}"
        assert subprocess.run(["git", "check-ref-format", ref]).returncode == 0


PIECES = [
    "Mission: x",
    "mission-feature : y",
    "Acked-by: z",
    "\n",
    "\r",
    "\u2028",
    " ",
    "---",
    "a" * 70,
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(TEXTS, TEXTS)
def test_no_text_adds_or_hides_a_trailer(description, summary):
    text = message("m", "a", description, summary).encode()
    parsed = subprocess.run(
        ["git", "interpret-trailers", "--parse"], input=text, capture_output=True
    )
    assert parsed.stdout == b"Mission: m\nMission-Feature: a\n"


def test_no_text_switches_off_ci_or_marks_its_commit_for_squashing():
    text = message("m", "a", "fixup! Start [skip ci]", "[CI Skip] [no ci] [skip actions] a[0]")
    assert not text.startswith("fixup!")
    assert text.count("[") == 1


def test_a_base_is_a_local_branch_and_nothing_else(repo):
    repo.settings()
    for base in "--all", "main~0", "HEAD", "ma\0in":
        plan = json.dumps({"title": "T", "base": base, "features": [feature("a")]})
        repo.mission("create", "-", stdin=plan, code=2)


def test_awkward_names_and_texts_go_through_to_the_merge(repo):
    repo.agent(
        r"""for name in -rf ':(glob)*' '"q"' '$(touch pwned)' 'a
b' "$(printf 'caf\351')" "$(printf '\033]0;x\007')"; do echo $F >"./$name"; done
mkdir -p ./-d; echo secret >./-d/.env
"""
        f"say 'outcome: success' 'summary: {json.dumps(FORGED)}'"
    )
    repo.settings(setup=[r"""touch "$(printf 'made\351')" """])
    milestone = "--output=../x $(touch pwned)\nMission: other"
    first, second = (feature(n, description=FORGED, milestone=milestone) for n in ("HEAD", "main"))
    repo.create(first, second, id="HEAD", title=f"--help {FORGED}", validators=["scrutiny"])

    shown = repo.mission("run").output + repo.mission("merge").output

    assert len(repo.files("main")) == 8
    assert "\033" not in shown + repo.mission("report").stdout
    trailers = repo.git("log", "--format=%(trailers)", "refs/heads/main", "missions")
    assert "other" not in trailers and "Boss" not in trailers
    assert not [*repo.folder.rglob("pwned"), *repo.folder.rglob("x")]


def test_a_commit_id_on_the_record_cannot_become_an_option(repo):
    repo.create()
    start, edited = repo.git("rev-parse", "main"), repo.folder / "edited"
    repo.git("clone", "-q", "-b", "missions", ".", edited)
    head = edited / "m/mission.yaml"
    head.write_text(head.read_text().replace(start, "--all"))
    repo.git("-C", edited, "commit", "-qam", "By hand")
    repo.git("remote", "add", "-f", "edited", edited)
    repo.git("fetch", "-q", "edited", "missions:missions")

    assert "m/mission.yaml is damaged" in repo.mission("status", "m", code=1).stderr
