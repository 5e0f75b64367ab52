"""A worktree made ready for one job: checked out, with its copied files, ports and set-up."""

import contextlib
import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from gitmission.agents.transcript import Listener
from gitmission.engine import editables, environment
from gitmission.git import hooks, pool, submodules
from gitmission.git.repo import Repo
from gitmission.git.worktree import Tenancy, Worktree
from gitmission.local import places, ports
from gitmission.local.processes import Program, Reason, supervise
from gitmission.local.secrets import known_secrets
from gitmission.local.settings import copied_files
from gitmission.model.job import AgentJob, CheckJob
from gitmission.model.record import Ran
from gitmission.model.text import printable
from gitmission.rules import files
from gitmission.rules.excerpt import excerpt
from gitmission.rules.secrets import Mask

KEPT_OUTPUT = 6000
_EDGE = 1024 * 1024  # the least bytes held from each end of a command's output
_IN_PLACE = (
    '[ . -ef "$GIT_MISSION_WORKTREE" ] && [ -w . ] ||'
    " { echo 'It must start in {worktree}, at that same path, and may write there.'; exit 1; }"
)


class Stopped(Exception):
    """The job was told to stop."""


@dataclass(frozen=True)
class Line:
    """A job's link to the process that decides."""

    listen: Listener
    stopped: Callable[[], bool] = lambda: False


class Site:
    worktree: Worktree
    """Set by `prepare`."""

    def __init__(self, slot: pool.Slot, port: int, job: AgentJob | CheckJob, line: Line) -> None:
        self.slot = slot
        self.path = slot.path
        self.settings = job.settings
        self.line = line
        self._as_prepared = ""
        self.env = environment.for_worktree(slot.repo, slot.path, job.task, job.mission, port)
        self._wrap = environment.wrap_for(slot.repo, slot.path, job.settings.wrap)

    def prepare(self, tenancy: Tenancy) -> Ran | None:
        """Returns the step that failed, if one did."""
        self.slot.move_in(tenancy.model_copy(update={"branch": None}))
        worktree = self.worktree = Worktree.ensure(self.slot.repo, self.path, tenancy.start)
        failed = None
        try:
            worktree.reset(tenancy.start, tenancy.branch, self._built())
        except submodules.Unfilled as error:
            failed = Ran(command="git submodule update", exit_code=1, output=str(error))
        copied = self._copy(worktree)
        generated: dict[str, int] = {}
        failed = failed or self._try_wrap(worktree)
        if self.settings.setup:
            results = (self._set_up(command) for command in self.settings.setup)
            failed = failed or next((ran for ran in results if not ran.passed), None)
            generated = self._note_built(worktree, copied)
            self._as_prepared = worktree.edits()
            self.env = environment.with_own_venv(self.env, self.path)
        self.env = environment.before_copies(self.env, self.slot.repo.checkout, self.path)
        hooks.cover_worktree(self.slot.repo, self.path)
        if tenancy.branch:
            self.slot.move_in(tenancy.model_copy(update={"copied": copied, "generated": generated}))
        return failed

    def wrapped(self, env: dict[str, str]) -> list[str]:
        """The words to put before a program. A container passes no variable on by itself."""
        return [*self._wrap, "env", *environment.assignments(env)] if self._wrap else []

    def _try_wrap(self, worktree: Worktree) -> Ran | None:
        """A sandbox that does not work is found out here, before any work is blamed for it."""
        if not self._wrap:
            return None
        self.env = environment.with_redirect_in(self.env, worktree.git_dir)
        try:
            ran = self.run(_IN_PLACE)
        except (FileNotFoundError, PermissionError) as error:
            ran = Ran(command="", exit_code=127, output=str(error))
        return None if ran.passed else ran.but(command=f"wrap: {self.settings.wrap[0]}")

    def _built(self) -> list[str]:
        """What `setup` built last time. Any other ignored file could make a check lie."""
        with contextlib.suppress(OSError, ValueError):
            setup, paths = json.loads(self.slot.beside("built").read_bytes())
            if setup == self.settings.setup:
                return list(paths)
        return []

    def _note_built(self, worktree: Worktree, copied: list[str]) -> dict[str, int]:
        written, ignored = worktree.unstaged()
        built = [path for path in ignored if "__pycache__" not in path and path not in copied]
        places.replace(self.slot.beside("built"), json.dumps([self.settings.setup, built]).encode())
        written += submodules.edited(worktree)
        return {path.rstrip("/"): worktree.stamp(path) for path in written}

    def _copy(self, worktree: Worktree) -> list[str]:
        """A tracked file is never replaced: the commit under test has the say."""
        checkout = self.slot.repo.checkout
        paths = copied_files(checkout, self.settings)
        tracked = worktree.tracked() if paths else set()
        # Behind a committed link, the file could be anyone's: even the user's own original.
        inside = (p for p in paths if (self.path / p).parent.resolve().is_relative_to(self.path))
        copied = [path for path in inside if path not in tracked]
        for path in copied:
            source = checkout / path
            target = self.path / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            # A link between installed files, as in node_modules/.bin, works only as a link.
            follow = source.is_file() and not files.matching(files.LITTER, [path])
            shutil.copy2(source, target, follow_symlinks=follow)
        return copied

    def _set_up(self, command: str) -> Ran:
        """Without the user's virtual environment, into which it would install the worktree."""
        env = {name: value for name, value in self.env.items() if name != "VIRTUAL_ENV"}
        if (ran := self.run(command, env)).passed or (ran := self.run(command, env)).passed:
            return ran
        mask = Mask(known_secrets(self.slot.repo.checkout, self.settings, self.slot.repo.config))
        return ran.but(command=mask.secrets(command))  # it is recorded with the attempt

    def changed(self) -> bool:
        """Whether tracked files differ from how `prepare` left them."""
        return self.worktree.edits() != self._as_prepared

    def run(self, command: str, env: dict[str, str] | None = None) -> Ran:
        env = env or self.env
        self.line.listen({"type": "action", "text": command})
        output = bytearray()

        def read(data: bytes) -> None:
            self.line.listen({"type": "output", "text": data.decode(errors="replace")})
            output.extend(data)
            if len(output) > 4 * _EDGE:
                del output[_EDGE:-_EDGE]

        def watch(elapsed: float, _: float) -> Reason | None:
            late = elapsed > self.settings.limits.timeout
            return "stopped" if self.line.stopped() else "timeout" if late else None

        ending = supervise(
            Program([*self.wrapped(env), "sh", "-c", command], self.path, env), watch, read
        )
        if ending.reason == "stopped":
            raise Stopped
        ran = Ran(command=command, exit_code=ending.exit_code, timed_out=ending.reason == "timeout")
        if ran.passed:
            return ran
        text = printable(output.decode(errors="replace")).replace(f"{self.path}/", "")
        text = "\n".join(line.rstrip() for line in text.strip().split("\n"))
        return ran.but(output=excerpt(text, KEPT_OUTPUT))


@contextlib.contextmanager
def opened(repo: Repo, job: AgentJob | CheckJob, line: Line) -> Iterator[Site]:
    places.require_home_outside(repo.checkout)
    resume = job.resume if isinstance(job, AgentJob) else None
    spared = job.spared if isinstance(job, AgentJob) else []
    kind = "work" if isinstance(job, AgentJob) else "check"
    with (
        pool.lease(repo, kind, resume.worktree if resume else "", spared) as slot,
        ports.lease(slot.path) as port,
    ):
        try:
            yield Site(slot, port, job, line)
        finally:
            editables.point_back(repo.checkout, slot.path)
            slot.move_out()
