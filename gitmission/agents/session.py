"""Run an agent once, within its limits, and say how it ended."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from gitmission.agents.command import AnyCommand
from gitmission.agents.protocol import PATIENCE, SPENT, Agent, Invocation, Launch, hopeless
from gitmission.agents.transcript import Listener, Reader, Transcript
from gitmission.errors import BadInput
from gitmission.local.processes import Program, Reason, supervise
from gitmission.model.job import Fault
from gitmission.model.settings import AgentSettings, Limits
from gitmission.rules import provider_errors

_NOT_STARTED = (126, 127)  # what a shell exits with


@dataclass(frozen=True)
class Owed:
    """The file in which an agent has to answer."""

    path: Path
    reports_success: Callable[[], bool]

    def settled(self, grace: float) -> bool:
        """It reported success that long ago. Silence alone would cut a quiet program short."""
        try:
            return time.time() - self.path.stat().st_mtime > grace and self.reports_success()
        except OSError:
            return False


def joined(program: Program, invocation: Invocation, own: AgentSettings) -> Program:
    """`program` has the folder, the environment, the prompt, and any words to put first."""
    env = {name: value for name, value in program.env.items() if name not in own.withhold}
    carried = [f"{name}={value}" for name, value in invocation.env.items()]  # into a container
    argv = [
        *program.argv,
        *(["env", *carried] if program.argv and carried else []),
        *invocation.argv,
    ]
    return replace(program, argv=argv, env=env | own.env | invocation.env)


def run(
    agent: Agent,
    launch: Launch,
    program: Program,
    limits: Limits,
    listen: Listener,
    stopped: Callable[[], bool],
    owed: Owed | None = None,
) -> Transcript:
    reader = Reader(agent, listen)
    heard = reader.transcript
    watch = _Watch(heard, limits, launch.budget_usd, stopped, owed)
    try:
        program = joined(program, agent.headless(launch), launch.settings)
        program = replace(program, farewell=agent.farewell)
        ending = supervise(program, watch, reader.stdout, reader.stderr)
    except BadInput as error:
        return Transcript(fault=Fault(kind="setup", message=error.message))
    except (FileNotFoundError, PermissionError) as error:
        message = f"cannot start {error.filename}: {error.strerror}"
        return Transcript(fault=Fault(kind="setup", message=message))
    if ending.reason == "exited":
        reader.exited(ending.exit_code)
        answered = owed.path.exists() if owed else not ending.exit_code
        if not (heard.fault or answered):
            heard.fault = _why_it_left(agent, heard)
    elif watch.fault:
        heard.fault = watch.fault
    if heard.retried and heard.fault and heard.fault.kind in ("provider", "timeout"):
        heard.fault = provider_errors.outage(heard.fault.message) or heard.fault
    return heard


def _why_it_left(agent: Agent, heard: Transcript) -> Fault | None:
    """Only for an agent that gave no answer: good work may quote any notice."""
    plain = isinstance(agent, AnyCommand)
    if not plain and (heard.done or (heard.session and not heard.exit_code)):
        return None
    if notice := provider_errors.parting_notice(
        heard.said if plain else heard.complaint, time.time()
    ):
        return notice
    refused_to_start = (
        not plain and heard.exit_code and heard.session is None and heard.usage is None
    )
    if refused_to_start or heard.exit_code in _NOT_STARTED:
        message = f"the agent did not start (exit status {heard.exit_code}): {heard.complaint}"
        return Fault(kind="setup", message=message)
    return None


@dataclass
class _Watch:
    heard: Transcript
    limits: Limits
    budget_usd: float | None
    stopped: Callable[[], bool]
    owed: Owed | None
    fault: Fault | None = None
    """Why it was ended, unless that was because it had finished."""

    def __call__(self, elapsed: float, silent: float) -> Reason | None:
        if self.stopped():
            self.fault = Fault.stopped()
            return "stopped"
        if silent > self.limits.grace and self._finished():
            return "finished"
        late = elapsed > self.limits.timeout or silent > self.limits.idle
        if late and self.heard.done:
            return "finished"
        self.fault = self._refusal(late) or self._overspent()
        if late and not self.fault:
            self.fault = self._timeout("timeout" if elapsed > self.limits.timeout else "idle")
        return "stopped" if self.fault else None

    def _finished(self) -> bool:
        """An agent with sessions says when it has finished. For others, the handoff does."""
        if self.heard.done or self.heard.session or not self.owed:
            return self.heard.done
        return self.owed.settled(self.limits.grace)

    def _refusal(self, late: bool) -> Fault | None:
        fault = self.heard.retry and self.heard.retry.fault
        waited = time.monotonic() - self.heard.retrying_since
        return fault if fault and (late or hopeless(fault) or waited > PATIENCE) else None

    def _overspent(self) -> Fault | None:
        cost = self.heard.usage and self.heard.usage.cost_usd
        if cost and self.budget_usd is not None and cost >= self.budget_usd and not self.heard.done:
            return Fault(kind="budget", message=SPENT)
        return None

    def _timeout(self, limit: str) -> Fault:
        what = "ran for" if limit == "timeout" else "was silent for"
        last = f"; its last request failed: {self.heard.retry.text}" if self.heard.retry else ""
        message = f"the agent {what} {getattr(self.limits, limit):g} s (limits.{limit}){last}"
        return Fault(kind="timeout", message=message)
