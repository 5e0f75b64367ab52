"""Run an agent once, keep its events, and say how it ended."""

import json
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from gitmission.agents.protocol import Agent, Event, Launch
from gitmission.local.processes import Program, Reason, supervise
from gitmission.model.job import Fault
from gitmission.model.record import Usage
from gitmission.model.settings import Limits
from gitmission.model.text import clip

GRACE = 5.0
"""Seconds that an agent may linger after its closing event."""

Listener = Callable[[dict[str, Any]], None]
"""Gets each event as it is logged: `type`, and `text`, `usage` or `raw` where they apply."""


@dataclass
class Transcript:
    """What is kept in memory of a run, however much it prints."""

    session: str | None = None
    usage: Usage | None = None
    fault: Fault | None = None
    done: bool = False
    exit_code: int | None = None
    words: deque[str] = field(default_factory=lambda: deque(maxlen=12))

    @property
    def said(self) -> str:
        return clip("\n".join(self.words).strip(), 2000)

    @property
    def never_began(self) -> bool:
        refused = self.fault is not None and self.fault.kind in ("limit", "login")
        return bool(self.exit_code) and self.session is None and not refused

    def take(self, event: Event) -> None:
        self.done = event.type == "done" or (self.done and event.type in ("output", "usage"))
        self.usage = event.usage or self.usage
        self.fault = event.fault or self.fault
        if event.type == "session":
            self.session = event.text
        elif event.type == "text":
            self.words.clear()
        if event.type in ("text", "output") and event.text.strip():
            self.words.append(clip(event.text, 2000))


def run(
    agent: Agent,
    launch: Launch,
    program: Program,
    limits: Limits,
    listen: Listener,
    stopped: Callable[[], bool],
) -> Transcript:
    """`program` has the folder, the environment, the prompt, and any words to put first."""
    transcript, invocation = Transcript(), agent.headless(launch)
    env = {k: v for k, v in program.env.items() if k not in launch.settings.withhold}
    argv = [*program.argv, *invocation.argv]
    program = replace(program, argv=argv, env=env | invocation.env | launch.settings.env)

    def hear(events: Callable[[str], list[Event]]) -> Callable[[bytes], None]:
        def reader(data: bytes) -> None:
            for line in data.decode(errors="replace").removesuffix("\n").split("\n"):
                for event in events(line):
                    transcript.take(event)
                    usage = {"usage": event.usage.model_dump()} if event.usage else {}
                    listen({"type": event.type, "text": event.text, **usage})

        return reader

    def watch(elapsed: float, silent: float) -> Reason | None:
        if stopped():
            return "stopped"
        if transcript.done and silent > GRACE:
            return "finished"
        return "timeout" if elapsed > limits.timeout else "idle" if silent > limits.idle else None

    stdout, stderr = hear(lambda line: _events(agent, line)), hear(lambda t: [Event("output", t)])
    try:
        ending = supervise(program, watch, stdout, stderr)
    except (FileNotFoundError, PermissionError) as error:
        message = f"cannot start {argv[0]}: {error.strerror}"
        return Transcript(fault=Fault(kind="setup", message=message))
    transcript.exit_code = ending.exit_code if ending.reason == "exited" else None
    if ending.reason == "stopped":
        transcript.fault = Fault(kind="stopped", message="stopped")
    elif ending.reason in ("timeout", "idle") and not transcript.fault:
        what = "ran for" if ending.reason == "timeout" else "was silent for"
        message = f"the agent {what} {getattr(limits, ending.reason):g} s (limits.{ending.reason})"
        transcript.fault = Fault(kind="timeout", message=message)
    return transcript


def _events(agent: Agent, line: str) -> list[Event]:
    try:
        if line.startswith("{"):
            return list(agent.read(json.loads(line)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    return [Event("output", line)]
