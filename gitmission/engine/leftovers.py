"""Find what outlived the process that should have cleared it away. Looking changes nothing."""

from pathlib import Path

import psutil

from gitmission.git import pool
from gitmission.git.repo import Repo
from gitmission.local import processes
from gitmission.model.task import TASK


def orphans(repo: Repo) -> list[psutil.Process]:
    """Processes that were started in a worktree of the pool by a job that is over."""
    found = []
    for process, env in processes.marked().items():
        slot = pool.Slot(repo, Path(env.get("GIT_MISSION_WORKTREE", "/nowhere")))
        if slot.path.parent == repo.pool and slot.lock.path.exists():
            tenancy = slot.tenancy() if slot.lock.held() else None
            if (not tenancy or tenancy.task != env[TASK]) and process.is_running():
                found.append(process)
    return found


def uncleared(repo: Repo) -> list[Path]:
    """Worktrees whose supervisor died, and which may hold work that is not committed."""
    return [slot.path for slot in pool.idle_slots(repo) if slot.tenancy()]


def vanished(repo: Repo) -> list[Path]:
    """Worktrees of ours that git still lists, though their folder is gone."""
    ours = (path for path in repo.worktrees() if path.parent == repo.pool)
    return [path for path in ours if not path.exists()]


def set_aside(repo: Repo) -> list[Path]:
    """Folders that were set aside because git had forgotten them."""
    return sorted(repo.pool.glob("stray-*"))
