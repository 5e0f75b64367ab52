"""Clear up on a worker after a run has left it, or after the worker itself was killed."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from gitmission.errors import MissionError
from gitmission.git import pool
from gitmission.git.repo import Repo


def sweep(repo: Repo) -> None:
    """End what has no supervisor, keep its work, and remove the files that the run brought."""
    brought = [path.relative_to(repo.top) for path in repo.top.rglob("*") if path.is_file()]
    for slot in pool.idle_slots(repo):
        with contextlib.suppress(MissionError, OSError):
            slot.evict()
            for path in brought:
                if (slot.path / path).resolve().is_relative_to(slot.path):
                    (slot.path / path).unlink(missing_ok=True)


def leave(repo: Repo) -> None:
    sweep(repo)
    shutil.rmtree(repo.top.parent, ignore_errors=True)


@contextlib.contextmanager
def assured(repo: Repo) -> Iterator[None]:
    """Leave at the end. If this process dies first, a shell sees its pipe close and does it."""
    argv = [sys.executable, "-P", "-m", __name__, str(repo.top), str(repo.common)]
    with subprocess.Popen(
        ["sh", "-c", 'read -r _ || exec "$@"', "sh", *argv],
        stdin=subprocess.PIPE,
        start_new_session=True,
    ) as shell:
        yield
        leave(repo)
        shell.communicate(b"\n")


if __name__ == "__main__":
    checkout, git_dir = map(Path, sys.argv[1:])
    leave(Repo(checkout, git_dir, git_dir))
