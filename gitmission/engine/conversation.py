"""Give an agent the terminal, in a worktree that is prepared and cleared as for an attempt."""

import contextlib
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gitmission.agents import registry, session
from gitmission.agents.transcript import on_action
from gitmission.engine import site
from gitmission.engine.attempt import tenancy_of
from gitmission.engine.checks import setup_fault
from gitmission.engine.exchange import Exchange
from gitmission.engine.site import Line, Site
from gitmission.git import pool
from gitmission.git.repo import Repo
from gitmission.local import ports, processes
from gitmission.model.job import AgentJob, AgentResult
from gitmission.model.names import now
from gitmission.model.task import TASK


@dataclass(frozen=True)
class Conversation:
    """The job's prompt opens it, unless a session is resumed."""

    repo: Repo
    job: AgentJob
    note: Callable[[str], None]
    hang_up: threading.Event

    def in_pool(self) -> AgentResult:
        """What it leaves is committed on the job's branch."""
        with site.opened(self.repo, self.job, self._line()) as place:
            if broken := place.prepare(tenancy_of(self.job)):
                self.note(setup_fault(broken).message)
            result = self._hold(place)
            return result.model_copy(update={"work": place.slot.move_out()})

    def at_desk(self, path: Path) -> AgentResult:
        """In a worktree that a person has taken, which stays theirs."""
        with ports.lease(path) as port:
            return self._hold(Site(pool.Slot(self.repo, path), port, self.job, self._line()))

    def _line(self) -> Line:
        return Line(on_action(lambda text: self.note(f"setting up: {text}")), self.hang_up.is_set)

    def _hold(self, place: Site) -> AgentResult:
        job = self.job
        exchange = Exchange(self.job, place)
        started = now()
        exchange.lay_files()
        agent = registry.adapter(job.agent, job.settings)
        invocation = agent.interactive(
            exchange.launch(exchange.resume), "" if exchange.resume else job.prompt
        )
        assert invocation
        busy = ", as the worktree of its last one is in use" if job.resume else ""
        how = "resuming its session" if exchange.resume else f"with a new session{busy}"
        self.note(f"opening {job.agent} in {place.path}, {how}")
        env = exchange.env()
        bare = processes.Program(place.wrapped(env), place.path, env)
        status = self._wait_for(session.joined(bare, invocation, exchange.own))
        answer = exchange.answer()
        return job.result(
            started,
            exit_code=status,
            session=exchange.resume.session if exchange.resume else None,
            worktree=str(place.path),
            bypass=exchange.own.bypass,
            handoff=answer.handoff,
            problem=answer.problem,
        )

    def _wait_for(self, program: processes.Program) -> int:
        with subprocess.Popen(program.argv, cwd=program.cwd, env=program.env) as process:
            try:
                while process.poll() is None and not self.hang_up.is_set():
                    with contextlib.suppress(KeyboardInterrupt):  # Ctrl-C is meant for the agent
                        time.sleep(processes.POLL)
            finally:
                marked = processes.marked().items()
                ours = [one for one, env in marked if env[TASK] == self.job.task]
                processes.end(ours, process)
        return process.returncode
