"""Run a program within limits, and end every process that it started."""

import contextlib
import os
import selectors
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from gitmission.local import warden
from gitmission.model.task import TASK

POLL = 0.2
TERM_GRACE = 2.0
MAX_LINE = 4 * 1024 * 1024

Reason = Literal["exited", "timeout", "idle", "stopped", "finished"]
_sessions: set[int] = set()  # of the programs that this process is supervising


@dataclass(frozen=True)
class Program:
    argv: list[str]
    cwd: Path
    env: dict[str, str]
    stdin: Path = Path(os.devnull)
    farewell: int | None = None
    """A signal on which it has last words, sent before it is stopped."""


@dataclass(frozen=True)
class Ending:
    reason: Reason
    exit_code: int


Reader = Callable[[bytes], None]
Watch = Callable[[float, float], Reason | None]
"""Given the seconds since the start and since the last output, says why to end the program."""


def supervise(
    program: Program, watch: Watch, stdout: Reader, stderr: Reader | None = None
) -> Ending:
    """Readers get whole lines, many at a time. Without `stderr`, both streams go to `stdout`."""
    earlier = set(psutil.pids())
    started = time.monotonic()
    with program.stdin.open("rb") as stdin:
        process = subprocess.Popen(
            program.argv,
            cwd=program.cwd,
            env=program.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if stderr else subprocess.STDOUT,
            start_new_session=True,
        )
    _sessions.add(process.pid)
    with warden.minding(program.env[TASK]), process, _Pipes(process, stdout, stderr) as pipes:
        try:
            reason = _follow(process, pipes, watch, started)
            if reason == "stopped" and program.farewell:
                doomed = _belonging(program.env[TASK], set(), process.pid)
                process.send_signal(program.farewell)
                _follow(process, pipes, _graceful, time.monotonic())
                end(doomed, process)
        finally:
            _sessions.discard(process.pid)
            # In so short a time no process id is used twice, so older ones need no look.
            skipped = earlier if time.monotonic() - started < 10 else set()
            end(_belonging(program.env[TASK], skipped, process.pid), process)
        pipes.drain()
    return Ending(reason, process.returncode)


def _graceful(elapsed: float, _: float) -> Reason | None:
    return "stopped" if elapsed > TERM_GRACE else None


def _follow(
    process: subprocess.Popen[bytes], pipes: "_Pipes", watch: Watch, start: float
) -> Reason:
    heard = start
    while process.poll() is None:
        if not pipes.get_map():
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(POLL)
        elif pipes.pump(POLL):
            heard = time.monotonic()
        now = time.monotonic()
        if process.returncode is None and (reason := watch(now - start, now - heard)):
            return reason
    return "exited"


class _Pipes(selectors.PollSelector):
    def __init__(self, process: subprocess.Popen[bytes], *readers: Reader | None) -> None:
        super().__init__()
        for pipe, reader in zip((process.stdout, process.stderr), readers, strict=True):
            if pipe:
                self.register(pipe, selectors.EVENT_READ, (reader, bytearray()))

    def pump(self, timeout: float) -> bool:
        ready = self.select(timeout)
        for key, _ in ready:
            reader, held = key.data
            chunk = os.read(key.fd, 1 << 16)
            held += chunk
            if not chunk:
                self.unregister(key.fileobj)
            whole = held.rfind(b"\n", len(held) - len(chunk)) + 1
            endless_line = not whole and len(held) > MAX_LINE
            cut = len(held) if endless_line or not chunk else whole
            if cut:
                reader(bytes(held[:cut]))
                del held[:cut]
        return bool(ready)

    def drain(self) -> None:
        deadline = time.monotonic() + TERM_GRACE
        while self.get_map() and time.monotonic() < deadline and self.pump(0):
            pass


def _belonging(task: str, skipped: set[int], session: int | None = None) -> list[psutil.Process]:
    """Processes with the task's mark or in its session, and all that descend from them."""
    found: dict[int, psutil.Process] = {}
    others = _sessions | {os.getsid(0)}
    for pid in set(psutil.pids()) - skipped:
        with contextlib.suppress(psutil.Error, OSError):
            if pid in found or (its_session := os.getsid(pid)) in others:
                continue
            process = psutil.Process(pid)
            if its_session == session or process.environ().get(TASK) == task:
                found.update({p.pid: p for p in [process, *process.children(recursive=True)]})
    return list(found.values())


def end_task(task: str) -> int:
    """End what a task left behind, and say how many. Its mark, not an id, picks them out."""
    found = _belonging(task, set())
    end(found)
    return len(found)


def marked() -> dict[psutil.Process, dict[str, str]]:
    """The processes that carry a task's mark, each with its environment."""
    every = {process: process.info["environ"] for process in psutil.process_iter(["environ"])}
    return {process: env for process, env in every.items() if env and TASK in env}


def end(processes: Iterable[psutil.Process], child: subprocess.Popen[bytes] | None = None) -> None:
    """Ask, then insist. psutil signals nothing whose id has passed to another process."""
    alive = list(processes)
    for signal in psutil.Process.terminate, psutil.Process.kill:
        # Parents first: a shell whose child has ended would go on to its next command.
        for process in sorted(alive, key=_depth):
            with contextlib.suppress(psutil.Error):
                signal(process)
        deadline = time.monotonic() + TERM_GRACE
        while (alive := [p for p in alive if _running(p)]) and time.monotonic() < deadline:
            time.sleep(0.01)
        for process in list(alive):  # it may have started more while it ignored us
            with contextlib.suppress(psutil.Error):
                alive += process.children(recursive=True)
    if child:
        child.kill()


def _depth(process: psutil.Process) -> int:
    try:
        return len(process.parents())
    except psutil.Error:
        return 0


def _running(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
