"""Locks that the system releases when their holder dies, so none ever needs removing by hand."""

import fcntl
import os
from pathlib import Path
from typing import Self

from gitmission.local.places import private


class Lock:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None

    def acquire(self, wait: bool = True) -> bool:
        descriptor = os.open(private(self.path.parent) / self.path.name, os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def fileno(self) -> int:
        """A process that inherits this descriptor holds the lock too."""
        assert self._descriptor is not None
        return self._descriptor

    def held(self) -> bool:
        """Whether anyone holds it. For an instant this makes `acquire(wait=False)` fail."""
        try:
            with self.path.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    def __enter__(self) -> Self:
        self.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
