"""Remove the lock files that a killed git leaves on our branches."""

import contextlib
import time

from gitmission.git.repo import Repo

STALE_AFTER = 2.0
"""Git holds a ref's lock for milliseconds, and itself waits only a tenth of a second for one."""


def unlock(repo: Repo, *refs: str) -> None:
    """A lock that is in use goes away by itself meanwhile."""
    found = {}
    for path in (repo.common / f"{ref}.lock" for ref in refs):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            found[path] = path.stat().st_ctime_ns
    if found:
        age = max(time.time() - max(found.values()) / 1e9, 0)  # of the newest
        time.sleep(max(STALE_AFTER - age, 0))
    for path, made in found.items():
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_ctime_ns == made:
                path.unlink()
