"""One worktree of ours: bring it to a commit, and keep what an agent left in it."""

import os
import shutil
from pathlib import Path

from gitmission.errors import GitFailed, Refused
from gitmission.git import commits, submodules
from gitmission.git.keep_work import Leavings
from gitmission.git.repo import Git, Repo
from gitmission.local.locks import Lock
from gitmission.local.places import private
from gitmission.model.base import Model
from gitmission.model.job import Work


class Tenancy(Model):
    """Who is in a worktree, and all that is needed to keep their work if we crash."""

    task: str
    base: str
    start: str
    branch: str | None = None
    conflicts: list[str] = []
    copied: list[str] = []
    generated: dict[str, int] = {}
    """Files that `setup` wrote and git does not ignore, with the time of their last change."""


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
            with _bookkeeping(repo):
                repo("worktree", "add", "-qff", "--detach", "--no-checkout", str(path), commit)
            found = cls.find(repo, path)
        assert found
        return found

    def reset(self, commit: str, branch: str | None, keep: list[str]) -> None:
        """Exactly the commit's files, and the ignored paths in `keep`."""
        self._recover()
        if (self.git_dir / "info/sparse-checkout").exists() or (branch and self._overlooks()):
            for name in "info/sparse-checkout", "index":
                (self.git_dir / name).unlink(missing_ok=True)
        place = ["--no-track", "--ignore-other-worktrees", "-B", branch] if branch else ["--detach"]
        self("checkout", "-qf", "--no-recurse-submodules", *place, commit, "--")
        try:
            self._clean(keep)
        except (GitFailed, PermissionError):
            self._make_removable()
            self._clean(keep)
        submodules.fill(self, self.repo.checkout)

    def _overlooks(self) -> bool:
        """Whether an earlier agent told git to assume that some file never changes."""
        return any(entry[0] not in "HM" for entry in self.ask("ls-files", "-vz").fields)

    def _clean(self, keep: list[str]) -> None:
        self("clean", "-qffd" if keep else "-qffdx")
        # A build can have more files than a command line could spare.
        for path in set(self.unstaged()[1] if keep else []).difference(keep):
            if path.endswith("/"):
                shutil.rmtree(self.top / path)
            else:
                (self.top / path).unlink()

    def _make_removable(self) -> None:
        """Tests and Go's module cache leave folders that their owner may not write to."""
        for parent, folders, _ in os.walk(self.top):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink() and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                    folder.chmod(0o700)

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

    def unstaged(self) -> tuple[list[str], list[str]]:
        """Files that are new or changed, and the files and whole folders that it ignores."""
        asked = ("--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching")
        entries = self.run("status", *asked).fields
        return [e[3:] for e in entries if e[0] != "!"], [e[3:] for e in entries if e[0] == "!"]

    def tracked(self) -> set[str]:
        return set(self.run("ls-files", "-z").fields)

    def edits(self) -> str:
        """The changes to tracked files, as a patch."""
        return self("diff-index", "-p", "--no-ext-diff", "--no-textconv", "HEAD", "--")

    def stamp(self, path: str) -> int:
        """When a file last changed. 0 where there is none."""
        return (self.top / path).lstat().st_mtime_ns if os.path.lexists(self.top / path) else 0

    def stranded(self, start: str) -> list[str]:
        """Submodules with new commits, and files changed in them: no commit here carries those."""
        return submodules.unpublished(self, self.repo.checkout, start) + submodules.edited(self)

    def keep_work(self, tenancy: Tenancy) -> Work:
        """Commit all that was left, on the tenancy's branch, and step off that branch."""
        assert tenancy.branch
        self._recover()
        return Leavings(self, tenancy, kept_folder(self.repo, tenancy.task)).keep()

    def step_off(self) -> None:
        """Leave a branch that a tenant switched to. Nobody else could move it or check it out."""
        head = self.git_dir / "HEAD"
        if head.is_file() and head.read_bytes().startswith(b"ref:"):
            self.run("update-ref", "--no-deref", "HEAD", "HEAD", ok=None)

    def return_to(self, branch: str) -> None:
        """Step back on to the branch that `keep_work` has just committed on."""
        self("symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def merge_base(self, commit: str) -> str | None:
        return self.run("merge-base", "HEAD", commit, ok=None).text or None

    def conclude_merge(self) -> None:
        """`keep_work` would forget a merge or a rebase that is under way."""
        if any((self.git_dir / name).exists() for name in ("rebase-merge", "rebase-apply")):
            raise Refused(
                f"A rebase is under way in {self.top}.",
                "End it with `git rebase --continue` or `--abort`, then run the command again.",
            )
        if theirs := self.commit_of("MERGE_HEAD"):
            ours = self("rev-parse", "HEAD")
            merge = commits.commit(self.repo, f"{ours}^{{tree}}", [ours, theirs], "Merge\n")
            self("update-ref", "HEAD", merge, ours)
            self("merge", "--quit")

    def remove(self) -> None:
        with _bookkeeping(self.repo):
            self._recover()
            self._make_removable()
            self.repo("worktree", "remove", "-ff", str(self.top))


def kept_folder(repo: Repo, task: str) -> Path:
    """Where all that a task left and no commit may carry is kept."""
    return repo.local / "kept" / task


def forget(repo: Repo, path: Path) -> None:
    """Take a worktree whose folder is gone off git's list."""
    repo("worktree", "remove", "--force", str(path))


def _bookkeeping(repo: Repo) -> Lock:
    """Git's list of worktrees is not safe to change in parallel."""
    return Lock(repo.local / "worktrees.lock")
