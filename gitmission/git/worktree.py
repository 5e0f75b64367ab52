"""One worktree of ours: bring it to a commit, and keep what an agent left in it."""

import os
import re
import shutil
from pathlib import Path

from gitmission.git import commits
from gitmission.git.repo import Git, Repo
from gitmission.local.locks import Lock
from gitmission.local.places import private
from gitmission.model.base import Model
from gitmission.model.job import Work
from gitmission.rules import files

EXCHANGE = ".mission-handoff"
"""The folder through which an agent and we pass files. It ignores itself."""
_MARKER = re.compile(rb"^(?:<{7,}|>{7,}) ", re.MULTILINE)
_MAX_SCANNED = 16 * 1024 * 1024


class Tenancy(Model):
    """Who is in a worktree, and all that is needed to keep their work if we crash."""

    task: str
    base: str
    start: str
    branch: str | None = None
    conflicts: list[str] = []
    copied: list[str] = []
    generated: dict[str, int] = {}
    """Files that `setup` made and git does not ignore, with the time of their last change."""


class Worktree(Git):
    """Its commands name its own git folder, whatever an agent has done to the `.git` file."""

    def __init__(self, repo: Repo, path: Path, git_dir: Path) -> None:
        super().__init__(path, git_dir)
        self.repo = repo
        self.git_dir = git_dir

    @classmethod
    def find(cls, repo: Repo, path: Path) -> "Worktree | None":
        folders = repo.common / "worktrees"
        for link in [folders / path.name / "gitdir", *folders.glob(f"{path.name}?*/gitdir")]:
            if link.is_file() and path.is_dir():
                target = os.path.normpath(link.parent / link.read_text().strip())
                if target == str(path / ".git") and (link.parent / "commondir").exists():
                    return cls(repo, path, link.parent)
        return None

    @classmethod
    def ensure(cls, repo: Repo, path: Path, commit: str) -> "Worktree":
        if not (found := cls.find(repo, path)):
            if path.exists():  # git has forgotten it, so what it holds cannot be committed
                path.rename(path.with_name(f"stray-{os.urandom(3).hex()}-{path.name}"))
            private(path.parent)
            with Lock(
                repo.local / "worktrees.lock"
            ):  # git's own bookkeeping is not safe in parallel
                repo("worktree", "add", "-qff", "--detach", "--no-checkout", str(path), commit)
            found = cls.find(repo, path)
        assert found
        return found

    def reset(self, commit: str, branch: str | None, keep: list[str]) -> None:
        """Exactly the commit's files, and the ignored paths in `keep`."""
        self._recover()
        place = ["--no-track", "--ignore-other-worktrees", "-B", branch] if branch else ["--detach"]
        self("checkout", "-qf", "--no-recurse-submodules", *place, commit, "--")
        spared = ["--exclude=/" + re.sub(r"[][*? \\]", r"\\\g<0>", path) for path in keep]
        self("clean", "-qffdx", *spared)

    def _recover(self) -> None:
        """Undo what a killed or wayward agent can leave that would stop git."""
        for name in "rebase-merge", "rebase-apply", "sequencer":
            shutil.rmtree(self.git_dir / name, ignore_errors=True)
        for name in "index.lock", "HEAD.lock":
            (self.git_dir / name).unlink(missing_ok=True)
        link = self.top / ".git"
        if not link.is_file():
            shutil.rmtree(link, ignore_errors=True)
            link.write_text(f"gitdir: {self.git_dir}\n")

    def untracked(self) -> tuple[list[str], list[str]]:
        """Files that git would add, and the files and whole folders that it ignores."""
        asked = ("--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching")
        entries = self.run("status", *asked).fields
        return [e[3:] for e in entries if e[0] == "?"], [e[3:] for e in entries if e[0] == "!"]

    def edits(self) -> str:
        """The changes to tracked files, as a patch."""
        return self("diff-index", "-p", "--no-ext-diff", "--no-textconv", "HEAD", "--")

    def keep_work(self, tenancy: Tenancy) -> Work:
        """Commit all that was left, on the tenancy's branch, and step off that branch.

        Plumbing makes the commit, so no commit hook or signing key can stand in its way.
        """
        assert tenancy.branch
        self._recover()
        self("add", "-A")
        changes = self._changes(tenancy.base)
        added = [path for path, change in changes.items() if change == "A"]
        secret = [p for p in files.matching(files.SECRET, added) if p not in tenancy.copied]
        for path in secret:
            self._set_aside(path, tenancy.task)
        if unwanted := {*secret, *self._not_the_agents(added, tenancy)}:
            listed = b"".join(os.fsencode(path) + b"\0" for path in unwanted)
            self("update-index", "--force-remove", "-z", "--stdin", stdin=listed)
            changes = {path: change for path, change in changes.items() if path not in unwanted}
        commit = self._commit(tenancy, f"refs/heads/{tenancy.branch}")
        return Work(
            commit=commit,
            changes={_readable(path): change for path, change in changes.items()},
            markers=list(map(_readable, self._markers(changes, tenancy, commit))),
            left_out=list(map(_readable, secret)),
        )

    def _changes(self, base: str) -> dict[str, str]:
        fields = iter(self.run("diff-index", "--cached", "-M", "--name-status", "-z", base).fields)
        changes: dict[str, str] = {}
        for change in fields:
            if change.startswith("R"):
                old, new = next(fields), next(fields)
                hidden = len(files.matching(files.TESTS, [old, new])) == 1
                changes |= {old: "D" if hidden else "R", new: "A"}
            else:
                changes[next(fields)] = change if change in "AD" else "M"
        return changes

    def _not_the_agents(self, added: list[str], tenancy: Tenancy) -> list[str]:
        copied, generated = set(tenancy.copied), tenancy.generated
        return files.matching((*files.LITTER, f"/{EXCHANGE}/"), added) + [
            path
            for path in added
            if path in copied or generated.get(path) == (self.top / path).lstat().st_mtime_ns
        ]

    def _set_aside(self, path: str, task: str) -> None:
        target = kept_folder(self.repo, task) / path
        shutil.copy2(self.top / path, private(target.parent) / target.name, follow_symlinks=False)

    def _commit(self, tenancy: Tenancy, ref: str) -> str:
        tree = self("write-tree")
        asked = ["HEAD", "HEAD^{tree}", ref]
        answers = self("cat-file", "--batch-check=%(objectname)", stdin="\n".join(asked).encode())
        head, head_tree, branch = [None if " " in a else a for a in answers.split("\n")]
        # The agent may have switched, reset or amended. All that it committed stays reachable.
        parents = list(dict.fromkeys(filter(None, [head, branch, tenancy.start])))
        if len(parents) > 1:
            parents = self("merge-base", "--independent", *parents).split()
        commit = parents[0]
        if parents != [head] or tree != head_tree:
            commit = commits.commit(self.repo, tree, parents, f"Work left by {tenancy.task}\n")
        if commit != branch:
            commits.move(self.repo, [commits.Move(ref, commit, branch)], "keep work")
        self("update-ref", "--no-deref", "HEAD", commit)
        return commit

    def _markers(self, changes: dict[str, str], tenancy: Tenancy, commit: str) -> list[str]:
        """Git has the last word, so a file with a `conflict-marker-size` may show markers."""

        def suspect(path: Path) -> bool:
            readable = path.is_file() and path.stat().st_size < _MAX_SCANNED
            return readable and _MARKER.search(path.read_bytes()) is not None

        def confirmed(path: str) -> bool:
            report = self.run("diff-tree", "--check", tenancy.base, commit, "--", path, ok=None)
            return path in tenancy.conflicts or ": leftover conflict marker" in report.text

        paths = dict.fromkeys([*tenancy.conflicts, *changes])
        return [path for path in paths if suspect(self.top / path) and confirmed(path)]

    def remove(self) -> None:
        with Lock(self.repo.local / "worktrees.lock"):
            self._recover()
            self.repo("worktree", "remove", "-ff", str(self.top))


def kept_folder(repo: Repo, task: str) -> Path:
    """Where the secret files that a task left are kept."""
    return repo.local / "kept" / task


def _readable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
