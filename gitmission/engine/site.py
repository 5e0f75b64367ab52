"""A worktree made ready for one job: checked out, with its copied files, ports and set-up."""

import contextlib
import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gitmission.agents.session import Listener
from gitmission.engine import environment
from gitmission.git import pool
from gitmission.git.repo import Repo
from gitmission.git.worktree import Tenancy, Worktree
from gitmission.local import places, ports
from gitmission.local.processes import Program, Reason, supervise
from gitmission.local.settings import copied_files
from gitmission.model.job import AgentJob, CheckJob
from gitmission.model.record import Ran
from gitmission.model.text import clip, printable

KEPT_OUTPUT = 6000
_EDGE = 64 * 1024  # bytes held from each end of a command's output


class Stopped(Exception):
    """The job was told to stop."""


@dataclass(frozen=True)
class Line:
    """A job's link to the process that decides."""

    listen: Listener
    stopped: Callable[[], bool]


class Site:
    def __init__(self, slot: pool.Slot, port: int, job: AgentJob | CheckJob, line: Line) -> None:
        self.slot = slot
        self.path = slot.path
        self.settings = job.settings
        self.line = line
        self._worktree: Worktree | None = None
        self._as_prepared = ""
        self.env = environment.for_worktree(slot.repo, slot.path, job.task, job.mission, port)
        self.wrap = [word.replace("{worktree}", str(slot.path)) for word in job.settings.wrap]

    def prepare(self, tenancy: Tenancy) -> Ran | None:
        """Returns the set-up command that failed, if one did."""
        self.slot.move_in(tenancy.model_copy(update={"branch": None}))
        worktree = self._worktree = Worktree.ensure(self.slot.repo, self.path, tenancy.start)
        worktree.reset(tenancy.start, tenancy.branch, self._built())
        copied = self._copy(worktree)
        generated: dict[str, int] = {}
        failed = None
        if self.settings.setup:
            results = (self._set_up(command) for command in self.settings.setup)
            failed = next((ran for ran in results if not ran.passed), None)
            generated = self._note_built(worktree, copied)
            self._as_prepared = worktree.edits()
        if tenancy.branch:
            self.slot.move_in(tenancy.model_copy(update={"copied": copied, "generated": generated}))
        return failed

    def _built(self) -> list[str]:
        """What `setup` built last time. Any other ignored file could make a check lie."""
        with contextlib.suppress(OSError, ValueError):
            setup, paths = json.loads(self.slot.beside("built").read_bytes())
            if setup == self.settings.setup:
                return list(paths)
        return []

    def _note_built(self, worktree: Worktree, copied: list[str]) -> dict[str, int]:
        untracked, ignored = worktree.untracked()
        built = [path for path in ignored if "__pycache__" not in path and path not in copied]
        places.replace(self.slot.beside("built"), json.dumps([self.settings.setup, built]).encode())
        return {path.rstrip("/"): (self.path / path).lstat().st_mtime_ns for path in untracked}

    def _copy(self, worktree: Worktree) -> list[str]:
        """A tracked file is never replaced: the commit under test has the say."""
        checkout = self.slot.repo.top
        paths = [str(path.relative_to(checkout)) for path in copied_files(checkout, self.settings)]
        tracked = set(worktree.run("ls-files", "-z").fields) if paths else set()
        copied = [path for path in paths if path not in tracked]
        for path in copied:
            (self.path / path).parent.mkdir(parents=True, exist_ok=True)
            (self.path / path).unlink(missing_ok=True)
            shutil.copy2(checkout / path, self.path / path)
        return copied

    def _set_up(self, command: str) -> Ran:
        first = self.run(command)
        return first if first.passed else self.run(command)

    def changed(self) -> bool:
        """Whether tracked files differ from how `prepare` left them."""
        return self._worktree is not None and self._worktree.edits() != self._as_prepared

    def run(self, command: str) -> Ran:
        self.line.listen({"type": "action", "text": command})
        output = bytearray()

        def read(data: bytes) -> None:
            self.line.listen({"type": "output", "text": data.decode(errors="replace")})
            output.extend(data)
            del output[_EDGE:-_EDGE]

        def watch(elapsed: float, _: float) -> Reason | None:
            late = elapsed > self.settings.limits.timeout
            return "stopped" if self.line.stopped() else "timeout" if late else None

        ending = supervise(
            Program([*self.wrap, "sh", "-c", command], self.path, self.env), watch, read
        )
        if ending.reason == "stopped":
            raise Stopped
        ran = Ran(command=command, exit_code=ending.exit_code, timed_out=ending.reason == "timeout")
        text = printable(output.decode(errors="replace")).replace(f"{self.path}/", "")
        text = "\n".join(line.rstrip() for line in text.strip().split("\n"))
        return ran if ran.passed else ran.but(output=clip(text, KEPT_OUTPUT))


@contextlib.contextmanager
def opened(repo: Repo, job: AgentJob | CheckJob, line: Line) -> Iterator[Site]:
    resume = job.resume if isinstance(job, AgentJob) else None
    kind = "work" if isinstance(job, AgentJob) else "check"
    with (
        pool.lease(repo, kind, resume.worktree if resume else "") as slot,
        ports.lease(slot.path) as port,
    ):
        try:
            yield Site(slot, port, job, line)
        finally:
            slot.move_out()
