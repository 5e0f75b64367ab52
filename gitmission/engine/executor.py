"""Where jobs run. Each call blocks its own thread until the job has ended."""

import contextlib
from collections.abc import Iterator
from typing import Protocol

from gitmission.agents import registry
from gitmission.engine.attempt import run_attempt
from gitmission.engine.checks import run_checks
from gitmission.engine.site import Line
from gitmission.git.repo import Repo
from gitmission.local import disk, places
from gitmission.model.job import AgentJob, AgentResult, CheckJob, CheckResult
from gitmission.model.settings import Settings


class Executor(Protocol):
    def usable(self, agents: list[str], settings: Settings) -> list[str]:
        """Those of `agents` that can run; with none, the first that can. Raises if none can."""

    def attempt(self, job: AgentJob, line: Line) -> AgentResult:
        """When it returns, the agent's work is in this repository, on `job.branch`."""

    def check(self, job: CheckJob, line: Line) -> CheckResult: ...


class ThisMachine:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def usable(self, agents: list[str], settings: Settings) -> list[str]:
        return registry.usable(agents, settings)

    def attempt(self, job: AgentJob, line: Line) -> AgentResult:
        with self._room():
            return run_attempt(self._repo, job, line)

    def check(self, job: CheckJob, line: Line) -> CheckResult:
        with self._room():
            return run_checks(self._repo, job, line)

    @contextlib.contextmanager
    def _room(self) -> Iterator[None]:
        """What a job came to on a full disk says nothing of the work."""
        disk.require_room(self._repo.common, places.home())
        yield
        disk.require_room(self._repo.common, places.home())
