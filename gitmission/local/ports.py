"""Blocks of ten ports, each lent to one worktree at a time."""

import contextlib
import socket
import zlib
from collections.abc import Iterator
from pathlib import Path

from gitmission.errors import MissionError
from gitmission.local import places
from gitmission.local.locks import Lock

BLOCK = 10
FIRSTS = range(20_000, 32_000, BLOCK)  # below the ports that the system hands out by itself


@contextlib.contextmanager
def lease(worktree: Path) -> Iterator[int]:
    """The first port of a free block: the same for this worktree whenever possible."""
    offset = zlib.crc32(bytes(worktree))
    for step in range(len(FIRSTS)):
        first = FIRSTS[(offset + step) % len(FIRSTS)]
        lock = Lock(places.home() / "ports" / str(first))
        try:
            if lock.acquire(wait=False) and all(map(_free, range(first, first + BLOCK))):
                yield first
                return
        finally:
            lock.release()
    raise MissionError("No ten ports in a row are free.", "Use fewer jobs: git mission run -j N")


def _free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("", port))
        except OSError:
            return False
    return True
