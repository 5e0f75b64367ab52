"""Worktrees that are made once and lent out again and again.

Agents get `work-N` and checks get `check-N`, so no agent ever enters where a check runs.
"""

import contextlib
import itertools
import json
import os
from collections.abc import Container, Iterator
from pathlib import Path

from gitmission.errors import MissionError
from gitmission.git import stale_locks
from gitmission.git.agent_watch import Watch
from gitmission.git.repo import Repo
from gitmission.git.worktree import Tenancy, Worktree
from gitmission.local import places
from gitmission.local.locks import Lock
from gitmission.local.tasks import Tasks
from gitmission.model.job import Work
from gitmission.model.text import listing


class Held(MissionError):
    """A worktree holds work that could not be committed, so it is left as it is."""


class Slot:
    """A place in the pool, whether or not its worktree exists yet."""

    def __init__(self, repo: Repo, path: Path) -> None:
        self.repo = repo
        self.path = path
        self.lock = Lock(self.beside("lock"))

    def beside(self, suffix: str) -> Path:
        """A file of ours about this worktree, out of its tenant's sight."""
        return self.path.with_name(f"{self.path.name}.{suffix}")

    def _require_nothing_stranded(self) -> None:
        if not self.beside("kept").exists():
            return
        worktree = Worktree.find(self.repo, self.path)
        if stranded := worktree.stranded("HEAD") if worktree else []:
            raise Held(
                f"{self.path} is kept, as it has work inside submodules: {listing(stranded)}",
                "Push that work or undo it there, then run the command again.",
            )
        self.beside("kept").unlink()

    def move_in(self, tenancy: Tenancy) -> None:
        self._require_nothing_stranded()
        data = json.dumps(dict(tenancy)).encode()  # unlike pydantic, it takes any file name
        places.replace(self.beside("tenancy"), data, durable=bool(tenancy.branch))

    def tenancy(self) -> Tenancy | None:
        try:
            return Tenancy(**json.loads(self.beside("tenancy").read_bytes()))
        except (FileNotFoundError, ValueError):  # one that guards work is written durably
            return None

    def move_out(self) -> Work | None:
        """Keep the tenant's work. Until this succeeds the worktree is lent to nobody else."""
        tenancy = self.tenancy()
        work = None
        worktree = Worktree.find(self.repo, self.path) if tenancy else None
        if worktree and tenancy and tenancy.branch:
            stale_locks.unlock(self.repo, f"refs/heads/{tenancy.branch}")
            try:
                work = worktree.keep_work(tenancy)
            except MissionError as error:
                raise Held(
                    f"The work in {self.path} could not be committed, and is kept there.\n"
                    + error.message,
                    "Remove the cause there, then run the command again.",
                ) from None
        elif worktree:
            worktree.step_off()
        if work and work.stranded:
            self.beside("kept").touch()
        self.beside("tenancy").unlink(missing_ok=True)
        return work

    def evict(self) -> None:
        """Clear up after a tenant whose supervisor died. Needs the lock."""
        if tenancy := self.tenancy():
            from gitmission.local.processes import end_task

            end_task(tenancy.task)
            worktree = Worktree.find(self.repo, self.path)
            if worktree and (watch := Watch(worktree, tenancy.task, tenancy.branch)).unread:
                Tasks(self.repo.local).update(tenancy.task, strayed=watch.findings() or None)
            self.move_out()

    def remove(self) -> bool:
        """Needs the lock. Says whether there was a worktree."""
        self.evict()
        self._require_nothing_stranded()
        if worktree := Worktree.find(self.repo, self.path):
            worktree.remove()
        elif self.path.exists():
            raise Held(f"{self.path} is kept, as git has forgotten it.", "Look, then remove it.")
        for suffix in "built", "prompt":
            self.beside(suffix).unlink(missing_ok=True)
        return worktree is not None


def follow_move(repo: Repo) -> None:
    """The pool is named after the repository's path. When that has changed, bring the pool along,
    with the work that it holds. A copy of a repository leaves the original's pool alone."""
    with Lock(repo.local / "pool.lock"):
        found = (Worktree.find(repo, path) for path in repo.worktrees())
        left = [worktree for worktree in found if worktree and _was_left_behind(worktree)]
        # Git cannot move a worktree that has submodules, and neither can we.
        if not left or repo.pool.exists() or any((w.git_dir / "modules").exists() for w in left):
            return
        old = left[0].top.parent
        old.rename(repo.pool)
        for built in repo.pool.glob("*.built"):  # what `setup` built may hold the old path
            built.unlink()
        # `git worktree repair` would also take over the worktrees of a copy's original.
        for worktree in (w for w in left if w.top.parent == old):
            link = repo.pool / worktree.top.name / ".git"
            link.write_bytes(b"gitdir: %s\n" % bytes(worktree.git_dir))
            (worktree.git_dir / "gitdir").write_bytes(b"%s\n" % bytes(link))


def _was_left_behind(worktree: Worktree) -> bool:
    """Whether it is in a pool, and no other repository has a claim to it."""
    slot, link = Slot(worktree.repo, worktree.top), worktree.top / ".git"
    pooled = slot.path.parent.parent == places.home() and (
        slot.lock.path.exists() or slot.tenancy()
    )
    if not (pooled and link.is_file()):
        return False
    named = slot.path / os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
    return not named.exists() or named.samefile(worktree.git_dir)


@contextlib.contextmanager
def lease(
    repo: Repo, kind: str, preferred: str = "", spared: Container[str] = ()
) -> Iterator[Slot]:
    """The first free slot, or the one at the path `preferred` if that is free."""
    root = repo.pool
    first = [Path(preferred)] if Path(preferred).parent == root else []
    every = (root / f"{kind}-{n}" for n in itertools.count(1))
    for path in itertools.chain(first, (path for path in every if str(path) not in spared)):
        slot = Slot(repo, path)
        if not slot.lock.acquire(wait=False):
            continue
        try:
            try:
                slot.evict()
            except Held:
                continue
            if not slot.beside("kept").exists():
                yield slot
                return
        finally:
            slot.lock.release()


def idle_slots(repo: Repo) -> Iterator[Slot]:
    """Each slot that nobody is using, locked for as long as the caller looks at it."""
    for lock in sorted(repo.pool.glob("*.lock")):
        slot = Slot(repo, lock.with_suffix(""))
        if slot.lock.acquire(wait=False):
            try:
                yield slot
            finally:
                slot.lock.release()
