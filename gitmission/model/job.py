"""What the deciding process asks of a worktree, and what comes back.

A job holds all that it needs besides git objects, so it can run on another machine.
"""

from typing import Any, Literal, Self

from pydantic import Field

from gitmission.model.base import Model, Prose, Role
from gitmission.model.handoff import Handoff
from gitmission.model.names import now
from gitmission.model.record import Ran, Usage
from gitmission.model.settings import Settings


class Resume(Model):
    """An earlier session of the agent. Agents find a session only in the folder it ran in."""

    session: str
    worktree: str
    usage: Usage | None = None
    """All that the session has spent so far."""


class AgentJob(Model):
    task: str
    role: Role
    agent: str
    settings: Settings
    prompt: str
    mission: str = ""
    feature: str = ""
    attempt: int = 1
    assertions: list[str] = []
    base: str
    """The commit against which the work is measured."""
    start: str = Field(default_factory=lambda fields: fields["base"])
    """The commit to check out: `base`, with any earlier work merged in."""
    conflicts: list[str] = []
    """Files that hold conflict markers in `start`."""
    branch: str | None = None
    """Where the work is kept. With none, what the agent changes is thrown away."""
    correction: str = ""
    """What to tell the agent, along with the error, if its handoff cannot be read."""
    files: dict[str, str] = {}
    """Text to lay beside the handoff, by relative path."""
    resume: Resume | None = None
    spared: list[str] = []
    """Worktrees to leave free, for features that may go on in their sessions there."""
    budget_usd: float | None = None

    def result(self, started: str, **fields: Any) -> "AgentResult":
        """For a job that has ended just now."""
        names = {"task": self.task, "agent": self.agent, "feature": self.feature, "base": self.base}
        return AgentResult(started=started, ended=now(), **names, **fields)


class Fault(Model):
    """Why an agent could not do its job, as opposed to doing it badly."""

    kind: Literal[
        "limit", "login", "budget", "provider", "setup", "timeout", "stopped", "unreachable"
    ]
    """`unreachable`: there is no machine left to run it on."""
    message: str
    resets: float | None = None
    """When a usage limit ends, in seconds since the epoch."""
    outage: bool = False
    """A `limit` that is no usage limit: the provider is overloaded or out of reach."""

    @classmethod
    def stopped(cls) -> Self:
        return cls(kind="stopped", message="stopped")


class Work(Model):
    """What an agent left in its worktree."""

    commit: str
    changes: dict[str, str] = {}
    """Paths that differ from the job's base: A added, M modified, D deleted, R renamed away."""
    markers: list[str] = []
    """Files with conflict markers that the base lacks."""
    left_out: list[str] = []
    """Secret files, which stay on the machine where the agent ran."""
    redacted: list[str] = []
    """Files from which the value of a secret was taken out."""
    stranded: list[str] = []
    """Work inside submodules, which no commit can carry. Its worktree is kept."""


class AgentResult(Model):
    task: str
    agent: str
    feature: str = ""
    base: str
    started: str
    ended: str
    work: Work | None = None
    handoff: Handoff | None = None
    answer: str = ""
    """The handoff file as written, where it is no handoff: the planner's plan."""
    problem: str = ""
    """Why there is no usable handoff."""
    fault: Fault | None = None
    said: str = ""
    """The agent's last words."""
    exit_code: int | None = None
    usage: Usage | None = None
    session: str | None = None
    worktree: str = ""
    kept: str = ""
    """Where the secret files that it left are, if that is on another machine."""
    bypass: bool = False
    strayed: list[Prose] = []
    """What the agent did with git outside its own worktree."""


class CheckJob(Model):
    task: str
    settings: Settings
    mission: str = ""
    commit: str
    commands: list[str]
    optional: list[str] = []
    """Commands whose failure does not end the job."""
    alone: str | None = None
    """A commit on which to try the failing command too, to tell a race from a fault."""


class CheckResult(Model):
    ran: list[Ran] = []
    passes_alone: bool = False
    fault: Fault | None = None
