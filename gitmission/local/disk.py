"""A full disk is nobody's fault, so it must not be taken for a failure of the work."""

import errno
import os
import shutil
from pathlib import Path

from gitmission.errors import MissionError

LEAST_FREE = 256 * 1024
_FULL = os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT)


class DiskFull(MissionError):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"The disk is full: no space is left {where}. The record and the work so far are kept.",
            "Free some space (`git mission clean` removes idle worktrees), then run it again.",
        )


def require_room(*folders: Path) -> None:
    for folder in folders:
        if folder.exists() and shutil.disk_usage(folder).free < LEAST_FREE:
            raise DiskFull(f"for {folder}")


def explain(error: BaseException, *folders: Path) -> BaseException:
    """The error, or the full disk behind it.

    Git frees what it had half written, so there may be room again: its words count too.
    """
    if isinstance(error, DiskFull) or not isinstance(error, Exception):
        return error
    try:
        require_room(*folders)
    except DiskFull as full:
        return full
    if any(words in str(error) for words in _FULL):
        return DiskFull(f"for {' or '.join(map(str, folders))}")
    return error
