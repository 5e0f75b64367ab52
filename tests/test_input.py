"""Files as people and agents write them, and past the limits."""

import codecs
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmission.errors import BadInput
from gitmission.model import yamlio
from gitmission.model.document import parse
from gitmission.model.handoff import read_handoff
from gitmission.model.settings import Settings
from gitmission.ops.create import read_plan

PLAN = """\
title: Café menu
features:
  - id: 1.10
    description: |
      First line.
      Second line.
    fulfills: [no]
  - id: 010
    description: 2027-01-04
    needs: [1.10]
assertions:
  - {id: no, text: It works.}
"""
FILES = {
    read_plan: PLAN,
    read_handoff: "outcome: success\nsummary: |\n  Déjà\n  vu.\n",
    lambda data: parse(Settings, data, "", ""): "checks: [é]\nlimits:\n  timeout: 1h\n",
}
SAVED = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "markers": lambda text: f"%YAML 1.2\n---\n{text}...\n".encode(),
    "blank lines": lambda text: f"\n\n# note\n{text}\n\n---\n".encode(),
    "fenced": lambda text: f"```yaml\n{text}```\n".encode(),
    "json": lambda text: json.dumps(yamlio.load(text.encode()), indent="\t").encode(),
}
ONE = "title: T\nfeatures:\n  - id: a\n    description: D\n"


def refusal(data):
    with pytest.raises(BadInput) as caught:
        read_plan(data if isinstance(data, bytes) else data.encode(), "plan.yaml")
    return caught.value.message


@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(how):
    for read, text in FILES.items():
        assert read(SAVED[how](text)) == read(text.encode())


def test_json_may_hold_a_character_in_halves_or_only_one_half():
    assert yamlio.load(json.dumps(["😀\ud83d", "\\ud83d"]).encode()) == ["😀?", "\\ud83d"]


def test_ids_and_texts_stay_text():
    plan = read_plan(PLAN.encode())
    assert [f.id for f in plan.features] == ["1.10", "010"]
    assert (plan.features[1].description, plan.assertions[0].id) == ("2027-01-04", "no")


def test_the_letter_case_of_a_fixed_word_does_not_matter():
    text = "outcome: Success\nsummary: x\nissues: [{severity: Non-Blocking, description: y}]"
    handoff = read_handoff(text.encode())
    assert (handoff.outcome, handoff.issues[0].severity) == ("success", "non_blocking")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (ONE + "    verfy: [x]\n", 5, "did you mean 'verify'"),
        (ONE + "    description: E\n", 5, "repeated"),
        (ONE + "  - {id: A, description: D}\n", 5, "differs only in letter case"),
        (ONE + "  - {id: ../b, description: D}\n", 5, "cannot name a file and a branch"),
        (ONE + "  - {id: --force, description: D}\n", 5, "cannot name a file and a branch"),
        (ONE + "    needs: [b]\n", 5, "unknown feature 'b'"),
        (ONE + "    needs: [b]\n  - {id: b, description: D}\n", 5, "circular"),
        (ONE + "assertions:\n  - {id: X, text: Y}\n", 6, "no feature fulfills X"),
        (ONE + "    verify:\n      - ! grep x y\n", 6, "put quotes"),
        (ONE + "\tgoal: x\n", 5, "a tab indents this line"),
        ("goal:\xa0x\n" + ONE, 2, "no-break space"),
        (ONE + "---\n" + ONE, 6, "second document"),
        (ONE.encode() + b"goal: caf\xe9\n", 5, "not UTF-8"),
        ("", 1, "'title' is missing"),
    ],
)
def test_a_bad_plan_is_named_by_file_line_and_cause(text, line, cause):
    assert any(
        said.startswith(f"plan.yaml:{line}: ") and cause in said
        for said in refusal(text).split("\n")
    ), refusal(text)


def test_input_past_a_limit_is_refused():
    bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    many = ONE + "".join(f"  - {{id: f{n}, description: D}}\n" for n in range(10_000))
    assert "too large" in refusal(bomb)
    assert "levels deep" in refusal("goal: " + "[" * 100_000)
    assert "plan.yaml:10004: a list may hold at most 10,000" in refusal(many)
    assert "limit of 10 MB" in refusal(ONE + "#" * 10 * 2**20)
    with pytest.raises(BadInput, match="limit of 1 MB"):
        read_handoff(b"#" * (2**20 + 1))


@given(st.binary() | st.text("-:[]{}&*!|>'\"#%, \n\tab1").map(str.encode))
def test_any_bytes_give_a_document_or_a_refusal(data):
    with pytest.raises(BadInput):
        read_plan(data)


def test_bad_input_exits_with_2_and_writes_nothing(repo):
    repo.write({"plan.yaml": ONE + "    verfy: [x]\n"})
    assert "plan.yaml:5: unknown key" in repo.mission("create", "plan.yaml", code=2).stderr
    nowhere = repo.mission("create", "-", stdin=ONE + "base: mian\n", code=2).stderr
    assert "<stdin>:5: The base 'mian' is not a local branch (did you mean 'main'?)" in nowhere
    repo.write({"plan.yaml": ONE, ".gitmission.yaml": "jobs: 2\nlimits: {timeout: soon}\n"})
    assert ".gitmission.yaml:2: timeout" in repo.mission("create", "plan.yaml", code=2).stderr
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert not (repo.path / ".git/hooks/reference-transaction").exists()


def test_a_plan_that_is_given_twice_is_told_so(repo):
    repo.mission("create", "-", stdin=ONE)
    assert "There is a mission" in repo.mission("create", "-", stdin=ONE, code=2).stderr


def test_a_repository_needs_a_first_commit(repo):
    repo.git("update-ref", "-d", "HEAD")
    assert "needs a first commit" in repo.mission("create", "-", stdin=ONE, code=2).stderr
    assert "There is no mission yet" in repo.mission("run", code=2).stderr
