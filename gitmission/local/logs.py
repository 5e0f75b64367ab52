"""Read a log from its end, and follow it as it grows, whatever its size."""

import mmap
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

POLL = 0.1


def lines(path: Path, tail: int | None, growing: Callable[[], bool]) -> Iterator[bytes]:
    """Whole lines, for as long as `growing` says so."""
    while not path.exists():
        if not growing() and not path.exists():
            return
        time.sleep(POLL)
    with path.open("rb") as file:
        file.seek(0 if tail is None else _start_of_last(file, tail))
        while True:
            more = growing()
            while (line := file.readline()).endswith(b"\n"):
                yield line
            file.seek(-len(line), 1)  # it is still being written
            if not more:
                return
            time.sleep(POLL)


def _start_of_last(file: BinaryIO, count: int) -> int:
    if not file.seek(0, 2):
        return 0
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = len(data)
        for _ in range(count + 1):
            if (at := data.rfind(b"\n", 0, at)) < 0:
                break
        return at + 1
