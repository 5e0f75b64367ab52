"""What an adapter is: how to start one agent CLI, and how to read what it prints."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from gitmission.model.job import Fault, Resume
from gitmission.model.record import Usage
from gitmission.model.settings import AgentSettings
from gitmission.rules import provider_errors

PATIENCE = 90.0
"""Seconds for which an agent is left to wait out a provider's refusal by itself."""
SPENT = "its share of the budget is spent"


@dataclass(frozen=True)
class Launch:
    worktree: Path
    settings: AgentSettings
    scratch: Path
    """A folder in the worktree, never committed, for files that the adapter must pass."""
    resume: Resume | None = None
    budget_usd: float | None = None

    @property
    def spent(self) -> Usage:
        """What the resumed session had spent before this run."""
        return self.resume.usage if self.resume and self.resume.usage else Usage()

    def choices(self, resume_flag: str | None = None) -> list[str]:
        """The model, the session and the user's own arguments, in the form that most CLIs take."""
        model = ["--model", self.settings.model] if self.settings.model else []
        session = [resume_flag, self.resume.session] if resume_flag and self.resume else []
        return [*self.settings.args, *model, *session]


@dataclass(frozen=True)
class Invocation:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Event:
    """One thing that an agent did, in the same words for every agent."""

    type: Literal[
        "session",  # its session's id
        "text",  # what it said
        "action",  # what it ran or changed
        "usage",
        "retry",  # a request failed, and it is trying again
        "fault",  # it has given up
        "done",  # its closing event
        "output",  # lines that are no event
        "other",  # an event that means nothing to us
    ]
    text: str = ""
    usage: Usage | None = None
    """All that this run has spent so far, without the runs that it resumes."""
    fault: Fault | None = None
    """On a `retry`, the fault to end the run with rather than let it wait for long."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError("an event's text is a string")

    @classmethod
    def failure(cls, error: str, status: int | None = None) -> "Event":
        """The provider's error, classed as a usage limit, a failed login or neither."""
        return cls("fault", error, fault=provider_errors.fault_of(error, time.time(), status))

    @classmethod
    def tool(cls, name: str, arguments: dict[str, Any]) -> "Event":
        telling = (arguments[key] for key in _TELLING if key in arguments)
        return cls("action", f"{name} {next(telling, next(iter(arguments.values()), ''))}".strip())


_TELLING = ("command", "file_path", "filePath", "pattern")


def hopeless(fault: Fault) -> bool:
    """Whether an agent that is trying again may as well stop now."""
    return fault.kind == "login" or (fault.resets or 0) > time.time() + PATIENCE


def since(total: float | None, before: float | None) -> Any:
    """This run's share of a count that covers its whole session, unless it started afresh."""
    if total is None or before is None or total < before:
        return total
    return round(total - before, 6)


class Agent(ABC):
    """A fresh one is made for each run, so it may keep state between events."""

    program: str
    """The executable that must be on PATH."""
    install = ""
    """The command that installs it."""
    login = ""
    """The command with which a person logs in."""
    keys: tuple[str, ...] = ()
    """Variables that it takes an API key from."""
    farewell: int | None = None
    """A signal on which it reports what it has spent, sent when it is stopped midway."""

    @abstractmethod
    def headless(self, launch: Launch) -> Invocation:
        """A run that reads its prompt from stdin and asks nobody anything."""

    def interactive(self, launch: Launch, prompt: str) -> Invocation | None:
        """Its own screen, if it has one. `prompt` is empty when a session is resumed."""
        return None

    def read(self, event: dict[str, Any]) -> Iterable[Event]:
        """Translate one printed JSON object. One that it cannot read may raise; it is skipped."""
        return ()

    def read_errors(self, lines: str) -> Iterable[Event]:
        """Translate what came on stderr: whole lines, several at a time."""
        return ()

    def exited(self, status: int) -> Iterable[Event]:
        """What follows from its exit status."""
        return ()
