"""Notice what an agent does with git outside its worktree, and tell it from a person's own work.

Only the agent's processes write to its trace, and only they sign reflog entries with its name.
"""

import contextlib
import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from gitmission.git import commits
from gitmission.git.worktree import Worktree
from gitmission.local import places
from gitmission.model.text import one_line
from gitmission.rules.files import EXCHANGE

# fmt: off
_CHANGES_FILES = {
    "add", "am", "apply", "checkout", "cherry-pick", "clean", "commit", "merge", "mv", "pull",
    "rebase", "reset", "restore", "revert", "rm", "stash", "switch",
}
_MOVES_REFS = _CHANGES_FILES | {
    "branch", "fetch", "push", "symbolic-ref", "update-ref", "worktree",
}
_EVERYDAY = {"add", "apply", "clean", "commit", "mv", "restore", "rm"}
_DRY = re.compile(r"--(dry-run|check|stat|help)$|-[a-z]*n[a-z]*$")
# fmt: on
_MAKES = re.compile(r"-q?[bBcC]|--orphan|--create")
_WANTED = re.compile(rb'\{"event":"(start|def_repo|cmd_name|exit)"')


@dataclass
class _Command:
    argv: list[str] = field(default_factory=list)
    name: str = ""
    worktree: str = ""
    code: int | None = None
    parent: "_Command | None" = None
    helped: bool = False
    """It started another git process, as `git stash` does only if there is something to stash."""

    @property
    def words(self) -> list[str]:
        """What follows the command's name."""
        return self.argv[self.argv.index(self.name) + 1 :] if self.name in self.argv else []

    @property
    def stash_verb(self) -> str:
        if self.name != "stash":
            return ""
        return self.words[0] if self.words and not self.words[0].startswith("-") else "push"

    @property
    def changes_files(self) -> bool:
        if self.code != 0 or self.stash_verb in ("list", "show"):
            return False
        can_look = self.name in ("add", "apply", "clean", "rm")
        return self.name in _CHANGES_FILES and not (can_look and any(map(_DRY.match, self.words)))


class Watch:
    """Give the agent `env()`, and ask for `findings()` when it has ended."""

    def __init__(self, worktree: Worktree, task: str, branch: str | None) -> None:
        self.worktree, self.repo, self.branch = worktree, worktree.repo, branch
        self._name = f"git mission agent {task}"
        # The one place that an agent can write to in any sandbox, its own included.
        self._trace = worktree.top / EXCHANGE / ".trace"
        self._stash_before = worktree.git_dir / "agent.stash"

    @property
    def unread(self) -> bool:
        """An agent was watched here, and its supervisor died before it could ask."""
        return self._trace.exists()

    def env(self, may_push: bool) -> dict[str, str]:
        """Start watching. The settings hold in this repository, not in those that tests make."""
        places.private(self._trace.parent)
        self._trace.unlink(missing_ok=True)
        self._trace.touch(0o600)
        self._stash_before.write_text(" ".join(self._stash_entries()))
        # What lands is signed by us. A prompt for a key would only stall the agent.
        lines = [f"[committer]\nname = {self._name}", "[commit]\ngpgSign = false"]
        # A gc that one of its commits set off would be ended with it, each time anew.
        lines += ["[gc]\nauto = 0", "[maintenance]\nauto = false"]
        if not may_push:
            lines.append("[push]\ndefault = nothing")
            lines.append('[url "git-mission-agents-do-not-push://"]\npushInsteadOf = ""')
        if stand_in := commits.identity_env(self.repo):
            who = stand_in["GIT_AUTHOR_NAME"], stand_in["GIT_AUTHOR_EMAIL"]
            lines.append("[user]\nname = {}\nemail = {}".format(*who))
        file = self.worktree.git_dir / "agent.gitconfig"
        places.replace(file, "\n".join([*lines, ""]).encode())
        common = re.sub(r"[][*?\\]", r"\\\g<0>", str(self.repo.common))
        # Agent CLIs drop variables with KEY in their name, which rules out GIT_CONFIG_KEY_0.
        included = [
            f"{_quoted(f'includeIf.gitdir:{pattern}.path')}={_quoted(str(file))}"
            for pattern in (common, f"{common}/worktrees/")
        ]
        inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
        return {
            "GIT_CONFIG_PARAMETERS": " ".join([inherited, *included]).strip(),
            "GIT_TRACE2_EVENT": str(self._trace),
            "GIT_TRACE2_EVENT_BRIEF": "1",
            "GIT_TRACE2_EVENT_NESTING": "1",
            **({"GIT_COMMITTER_NAME": self._name} if "GIT_COMMITTER_NAME" in os.environ else {}),
        }

    def findings(self) -> list[str]:
        """What the agent did, each as the rest of a sentence about it."""
        if not self.worktree.top.is_dir():
            return []
        ran = [command for command in self._commands() if command.name in _MOVES_REFS]
        whole = self._trace.exists()  # `git clean -x` takes it
        self._trace.unlink(missing_ok=True)
        if whole and self._only_committed(ran):
            return []
        checkouts = self.repo.worktrees()
        done = [c for c in ran if Path(c.worktree) in checkouts]
        lost = [*self._stash_losses(done), *self._moves(), *_deletions(done)]
        return list(dict.fromkeys([*lost, *self._intrusions(done, checkouts[0])]))

    def _only_committed(self, ran: list[_Command]) -> bool:
        """The usual case, which spares a search of every reflog: its branch has all it did."""
        here = str(self.worktree.top)
        if any(c.name not in _EVERYDAY or c.worktree != here for c in ran):
            return False
        made = sum(command.name == "commit" and not command.code for command in ran)
        if not (made and self.branch):
            return not made
        own = f"refs/heads/{self.branch}"
        names = self.repo.ask("log", "-g", "-z", "--format=%gn", own, "--", may_fail=True).fields
        return names.count(self._name) == made

    def _commands(self) -> list[_Command]:
        """Those that the agent gave, and not those that git ran in order to carry them out."""
        found: dict[str, _Command] = defaultdict(_Command)
        with contextlib.suppress(FileNotFoundError), self._trace.open("rb") as trace:
            for line in filter(_WANTED.match, trace):
                with contextlib.suppress(ValueError, KeyError):
                    event = json.loads(line.decode(errors="surrogateescape"))
                    command = found[event["sid"]]
                    command.parent = found[event["sid"].rpartition("/")[0]]
                    command.parent.helped = True
                    for key in event.keys() & {"argv", "name", "worktree", "code"}:
                        setattr(command, key, event[key])
        return [c for c in found.values() if c.parent and c.parent.name not in _MOVES_REFS]

    def _stash_losses(self, done: list[_Command]) -> Iterator[str]:
        """An agent that takes back only what it stashed itself has taken nothing."""
        before = self._stash_before.read_text().split()
        stashed = sum(c.stash_verb in ("push", "save") and c.helped for c in done)
        verbs = [c.stash_verb for c in done if c.code == 0]
        if "clear" in verbs or sum(v in ("pop", "drop", "branch") for v in verbs) > stashed:
            now = self._stash_entries()
            gone = [entry for entry in before if entry not in now]
            for entry in gone:
                yield f"took {entry} off your stash (put it back: git stash store {entry[:12]})"
            if not gone and "clear" not in verbs:
                yield "took a new entry off your stash (`git fsck --unreachable` lists it)"
        elif not stashed and before and any(c.stash_verb in ("apply", "pop") for c in done):
            yield "applied your stash, so your changes may be among its own"

    def _stash_entries(self) -> list[str]:
        there = self.repo.ref_tip("refs/stash")
        return self.repo("rev-list", "-g", "refs/stash", "--").split() if there else []

    def _moves(self) -> Iterator[str]:
        """Reflog entries with its name, on refs that it neither owns nor made."""
        own = ["refs/remotes/*", f"refs/heads/{self.branch}"]
        asked = ["-g", "-z", "--format=%gD%x01%H%x01%gn%x01%gs", *(f"--exclude={r}" for r in own)]
        latest: dict[str, str] = {}
        before: dict[str, int] = {}
        for entry in self.worktree.run("log", *asked, "--all", "--").fields:
            selector, commit, name, why = entry.split("\x01", 3)
            ref, _, age = selector.removesuffix("}").rpartition("@{")
            if name == self._name and ref != "HEAD" and not why.startswith("git mission:"):
                latest.setdefault(ref, commit)
                before[ref] = int(age) + 1
        for ref, commit in latest.items():
            if ref == "refs/stash":
                yield f"left work in your stash, as {commit}"
                continue
            earlier = self.worktree.commit_of(f"{ref}@{{{before[ref]}}}")
            if earlier not in (None, commit):
                yield f"moved {_spoken(ref)} from {earlier} to {commit[:12]}"

    def _intrusions(self, done: list[_Command], main: Path) -> Iterator[str]:
        for command in done:
            place = Path(command.worktree)
            theirs = place in (main, self.repo.checkout) or place.parent == self.worktree.top.parent
            if theirs and place != self.worktree.top and command.changes_files:
                words = one_line(shlex.join([command.name, *command.words]), 80)
                yield f"ran `git {words}` in {place}"


def _deletions(done: list[_Command]) -> Iterator[str]:
    """A branch takes its reflog with it, so the commit that it had is not known."""
    made: set[str] = set()
    for command in (c for c in done if c.code == 0):
        names = [word for word in command.words if not word.startswith("-")]
        if command.name == "branch" and {"-d", "-D", "--delete"}.intersection(command.words):
            for name in (name for name in names if name not in made):
                yield f"deleted the branch {name} (`git fsck --lost-found` lists its commits)"
        elif command.name == "branch":
            made.update(names[-1:] if {"-m", "-M"}.intersection(command.words) else names[:1])
        else:
            made.update(name for flag, name in pairwise(command.words) if _MAKES.fullmatch(flag))


def _spoken(ref: str) -> str:
    if ref == "main-worktree/HEAD":
        return "HEAD of the main checkout"
    return re.sub(r"^worktrees/(.*)/HEAD$", r"HEAD of the worktree \1", ref).removeprefix(
        "refs/heads/"
    )


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
