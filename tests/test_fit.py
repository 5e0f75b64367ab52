"""Help, the man page, completion, and the packages."""

import subprocess
import sys
from pathlib import Path

import pytest
import real
from harness import ROOT

from gitmission.views import status, terminal


def test_help_is_grouped_with_a_newcomers_commands_first_and_fits_80_columns(repo):
    bare, short, word = (repo.mission(*words).stdout for words in ([], ["-h"], ["help"]))
    assert bare == short == word
    assert [line.split()[0] for line in bare.split("Start here:\n")[1].split("\n")[:3]] == [
        "plan",
        "run",
        "merge",
    ]
    assert max(map(len, bare.split("\n"))) <= 80
    assert "--budget-usd" in repo.mission("help", "run").stdout
    assert "did you mean 'status'" in repo.mission("stauts", code=2).stderr


def test_text_is_broken_between_words_and_never_within_a_command():
    hint = "Settle it first: git mission fix i-1, or git mission dismiss i-1 --reason TEXT"
    assert terminal.wrapped(hint, 20) == [
        "Settle it first:",
        "git mission fix i-1,",
        "or git mission dismiss i-1 --reason TEXT",
    ]
    assert terminal.wrapped("  Try `git mission run`.", 12) == ["  Try", "    `git mission run`."]


def test_a_table_counts_wide_characters_twice():
    lines = terminal.table([["日本", "語" * 20], ["abc", "d"]], room=20)
    shown = ["".join(text for text, _ in terminal.spans(line)) for line in lines]
    assert shown == ["日本  語語語語語語…", "abc   d"]


def test_status_names_causes_and_says_when_none_is_left(repo):
    repo.agent("say 'outcome: failure' 'summary: No.'")
    repo.settings(limits={"attempts": 1}, triage=False)
    repo.create("a", validators=["scrutiny"])
    blocked = repo.json("run", code=1)

    def shown(found, every=False):
        return str(status.full(found, every))

    assert "a failed after" in shown(blocked)
    assert "no verdict yet" not in shown(blocked)
    assert "no verdict yet" in shown(blocked, every=True)
    assert "did you mean 'm'" in repo.mission("cancel", "mm", code=2).stderr
    assert "ready to merge" in shown(blocked | {"blockers": []})
    assert (
        "is final" in repo.run("sh", "-c", "git mission cancel m; git mission edit", code=1).stderr
    )


def test_the_command_reference_and_the_man_page_are_current():
    subprocess.run([sys.executable, ROOT / "scripts/reference.py", "--check"], check=True)


def test_git_finds_the_man_page(repo):
    man = real.system("man")
    repo.mission("completions")
    (repo.machine.home / ".local/bin").mkdir()
    repo.env["PATH"] = f"{repo.machine.home}/.local/bin:{repo.env['PATH']}:{Path(man).parent}"
    assert "git mission dismiss" in repo.mission("--help").stdout


SHELLS = {
    "bash": """. {share}/bash-completion/completions/git-mission
        COMP_WORDS=(git mission {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _git_mission; echo "${{COMPREPLY[@]}}" """,
    "zsh": """fpath+=({share}/zsh/site-functions); autoload _git-mission
        _describe() {{ print -l ${{(P)2}} }}
        words=(mission {words}); CURRENT=$#words; _git-mission""",
    "fish": "complete -C 'git mission {words}'",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_and_ids(repo, shell):
    program = real.system(shell) if shell == "bash" else real.installed(shell)
    repo.create("writer", "reader")
    repo.mission("completions")
    share = repo.machine.home / ".local/share"
    typed = {"stat": "status", "show wr": "writer", "task ki": "kill", "run --agent cl": "claude"}
    for words, wanted in typed.items():
        offered = repo.run(program, "-c", SHELLS[shell].format(share=share, words=words)).stdout
        assert offered.replace(":", " ").split()[0] == wanted
        assert "reader" not in offered


@pytest.mark.parametrize(("python", "git"), [(None, "git-oldest"), ("python-newest", "git-newest")])
def test_an_installed_sdist_runs_the_demo_at_both_ends_of_what_we_support(repo, python, git):
    interpreter = real.installed("python3", python) if python else sys.executable
    real.put_on_path(repo, real.installed("git", git))
    real.uv("build", "--sdist", "-o", repo.folder, ROOT)
    where = {"UV_TOOL_DIR": str(repo.folder / "uv"), "UV_TOOL_BIN_DIR": str(repo.folder / "bin")}
    real.uv("tool", "install", "-p", interpreter, next(repo.folder.glob("*.tar.gz")), env=where)

    assert "merged, 4 of 4" in repo.mission("demo", "tour").stdout
