"""Repositories that the gate's tests prepare once and then copy."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import real
from harness import Checkout, Machine, feature

LOOSE_END = "the docs are missing"
LINES = "".join(f"line {n}\n" for n in range(9))


def use_git(machine, which):
    """`own` is the machine's git; `git-oldest` and `git-newest` come from .ci/tools."""
    if which != "own":
        folder = machine.folder / "git"
        folder.mkdir()
        (folder / "git").symlink_to(real.installed("git", which))
        machine.env["PATH"] = f"{folder}:{machine.env['PATH']}"


def unfinished(machine, tools, git="own"):
    """A mission `m` on main: `a` and `b` have landed, `c` was cancelled after a failed attempt,
    and one item is open."""
    return _copy(_unfinished(tools, git), machine)


def complete(machine, tools):
    """The same mission, with its item dismissed."""
    return _copy(_complete(tools), machine)


def _machine(tools, name):
    """In a new folder each time, since a skip or a failure is not cached."""
    return Machine(Path(mkdtemp(prefix=f"gating-{name}-", dir=tools.parent)).resolve(), tools)


@cache
def _complete(tools):
    return finish(_copy(_unfinished(tools, "own"), _machine(tools, "complete")))


@cache
def _unfinished(tools, git):
    machine = _machine(tools, git)
    use_git(machine, git)
    repo = machine.repo()
    repo.agent(
        f"""case $F in
        a) build; echo 'left_undone: [{LOOSE_END}]' >>$GIT_MISSION_HANDOFF ;;
        b) sed 's/line 4/line four/' lines >new; mv new lines; build ;;
        c) echo half >c.txt; say 'outcome: failure' 'summary: Stuck.' ;;
        esac"""
    )
    repo.settings(limits={"attempts": 1}, checks=["test ! -e broken"])
    repo.commit({"lines": LINES, ".gitmission.yaml": (repo.path / ".gitmission.yaml").read_text()})
    repo.create("a", feature("b", needs=["a"], verify=["test -s b.txt"]), feature("c", needs=["b"]))
    repo.mission("run", code=1)
    repo.mission("cancel", "m/c")
    return repo


def finish(repo):
    repo.mission("dismiss", *(item["id"] for item in repo.json("items")), "--reason", "Later.")
    repo.mission("complete")
    return repo


def _copy(source, machine):
    repo = Checkout(machine, machine.folder / "repo")
    repo.env["PATH"] = source.env["PATH"]
    shutil.copytree(
        source.path, repo.path, symlinks=True, ignore=shutil.ignore_patterns("worktrees")
    )
    return repo


def sh(repo, commands, **how):
    return repo.run("sh", "-ec", commands, **how)


def snapshot(repo):
    """The branch that the user is on, with all that is staged, edited or under way."""
    return sh(repo, "git status; git diff; git diff --cached; git stash list").stdout
