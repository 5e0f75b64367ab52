"""End this process's agents and checks if it dies, so that none goes on without limits."""

import atexit
import contextlib
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import cache
from typing import IO

# Each line names the tasks that are under way. The pipe closes however this process ends.
_SCRIPT = 'while read -r line; do tasks=$line; done; [ -z "$tasks" ] || exec "$@" $tasks'
_tasks: list[str] = []
_lock = threading.Lock()


@contextlib.contextmanager
def minding(task: str) -> Iterator[None]:
    with _lock:
        _tasks.append(task)
        _tell()
    try:
        yield
    finally:
        with _lock:
            _tasks.remove(task)
            _tell()


def _tell() -> None:
    with contextlib.suppress(OSError, ValueError):  # without it, the next run ends the orphans
        _pipe().write(f"{' '.join(_tasks)}\n".encode())


@cache
def _pipe() -> IO[bytes]:
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, "sh", sys.executable, "-P", "-m", __name__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(shell.communicate)
    assert shell.stdin
    return shell.stdin


if __name__ == "__main__":
    from gitmission.local.processes import end_task

    for name in sys.argv[1:]:
        end_task(name)
