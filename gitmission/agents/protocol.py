"""What an adapter is: how to start one agent CLI, and how to read what it prints."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from gitmission.model.job import Fault, Resume
from gitmission.model.record import Usage
from gitmission.model.settings import AgentSettings


@dataclass(frozen=True)
class Launch:
    worktree: Path
    settings: AgentSettings
    scratch: Path
    """A folder in the worktree, never committed, for files that the adapter must pass."""
    resume: Resume | None = None
    budget_usd: float | None = None


@dataclass(frozen=True)
class Invocation:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Event:
    """One thing that an agent did, in the same words for every agent."""

    type: Literal["session", "text", "action", "usage", "fault", "done", "output"]
    text: str = ""
    """The session's id, what the agent said, what it ran, or a line that is no event."""
    usage: Usage | None = None
    """All that this run has spent so far, without the runs that it resumes."""
    fault: Fault | None = None


class Agent(Protocol):
    """A fresh one is made for each run, so it may keep state between events."""

    program: str
    """The executable that must be on PATH."""

    def headless(self, launch: Launch) -> Invocation:
        """A run that reads its prompt from stdin and prints JSON lines."""

    def read(self, event: dict[str, Any]) -> Iterable[Event]:
        """Translate one printed JSON object. One that it cannot read may raise; it is skipped."""
