"""Look up refs and objects through one `git cat-file` that stays open.

A question costs it a twentieth of what a new process does, and it reads a ref afresh each time.
"""

import contextlib
import threading
from collections.abc import Sequence
from subprocess import PIPE, Popen
from typing import IO, NamedTuple

from gitmission.errors import GitFailed

_COMMAND = ("-c", "core.warnAmbiguousRefs=false", "cat-file", "--batch-command", "--buffer")


class _Object(NamedTuple):
    id: str
    size: int
    data: bytes


class Reader:
    """Safe to use from several threads. Its process ends with it."""

    def __init__(self, git: list[str]) -> None:
        self._argv = [*git, *_COMMAND]
        self._process: Popen[bytes] | None = None
        self._lock = threading.Lock()

    def __del__(self) -> None:
        _end(self._process)

    def ids(self, *names: str) -> list[str | None]:
        """The object that each name stands for. None where there is none."""
        return [found and found.id for found in self._ask("info", names)]

    def sizes(self, names: Sequence[str]) -> list[int | None]:
        return [found and found.size for found in self._ask("info", names)]

    def contents(self, names: Sequence[str]) -> list[bytes | None]:
        return [found and found.data for found in self._ask("contents", names)]

    def close(self) -> None:
        """End the process now. A later question starts another."""
        with self._lock:
            _end(self._process)
            self._process = None

    def _ask(self, verb: str, names: Sequence[str]) -> list[_Object | None]:
        lines = [f"{verb} {name}\n" for name in names]
        if any(line.count("\n") > 1 for line in lines):
            raise GitFailed("A name that git was to look up has a line break.", "Rename it.")
        with self._lock:
            process = self._process or Popen(
                self._argv, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
            assert process.stdin and process.stdout and process.stderr
            self._process = None  # one that is interrupted halfway through an answer is not reused
            try:
                process.stdin.write("".join([*lines, "flush\n"]).encode(errors="surrogateescape"))
                process.stdin.flush()
                answers = [_answer(process.stdout, verb == "contents") for _ in names]
            except (BrokenPipeError, EOFError):
                cause = process.stderr.read().decode(errors="replace").strip()
                _end(process)
                hint = "Check the clone with: git fsck"
                raise GitFailed(f"git cat-file failed: {cause}", hint) from None
            self._process = process
        return answers


def _end(process: "Popen[bytes] | None") -> None:
    if process:
        with contextlib.suppress(BrokenPipeError), process:
            process.kill()


def _answer(stream: IO[bytes], with_contents: bool) -> _Object | None:
    if not (header := stream.readline().split()):
        raise EOFError
    if not header[-1].isdigit():
        return None
    size = int(header[2]) + 1 if with_contents else 0
    if len(data := stream.read(size)) < size:
        raise EOFError
    return _Object(header[0].decode(), int(header[2]), data[:-1])
