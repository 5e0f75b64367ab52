"""The files on the record branch. Each knows its path below the mission's folder."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field

from gitmission.model.base import (
    BranchName,
    Finding,
    Model,
    Name,
    ObjectId,
    Prose,
    Severity,
    ValidatorKind,
)
from gitmission.model.handoff import Handoff
from gitmission.model.plan import Assertion, FeatureSpec

FORMAT = 1

State = Literal["planned", "running", "paused", "blocked", "complete", "merged", "cancelled"]
Kind = Literal["work", "fix", "scrutiny", "user-testing"]
Result = Literal[
    "landed",  # a builder's work is on the mission's branch
    "judged",  # a validator gave a usable verdict
    "failed",  # sent back, at the cost of an attempt
    "raced",  # lost a race to another feature; free
    "stopped",  # by a person, a crash or a failed set-up; free
    "unavailable",  # a usage limit or a login failure; free
]


def _stamp(value: str) -> str:
    if datetime.fromisoformat(value).tzinfo is None:
        raise ValueError("it names no time zone")
    return value


Stamp = Annotated[str, AfterValidator(_stamp)]


class Stored(Model):
    def but(self, **changes: Any) -> Self:
        """A copy with these changes."""
        return self.model_copy(update=changes)


class Usage(Stored):
    """What was spent. None means that no agent said."""

    cost_usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    @classmethod
    def total(cls, parts: "list[Usage | None]") -> "Usage":
        sums: dict[str, Any] = {}
        for name in cls.model_fields:
            known = [v for part in parts if part and (v := getattr(part, name)) is not None]
            sums[name] = round(sum(known), 6) if known else None
        return cls(**sums)


class Signature(Stored):
    """Who decided something, when, and why."""

    author: str
    at: str
    reason: Prose = ""
    agent: bool = False


class Merge(Stored):
    commit: ObjectId
    by: Signature
    forced_past: list[Prose] = Field(default_factory=list)
    """The blockers that stood when the work reached the base."""
    unapproved: bool = False
    """It got past the hooks with blockers, and no person has given a reason for that."""


class Head(Stored):
    """`mission.yaml`"""

    id: Name
    title: Prose
    goal: Prose = ""
    state: State = "planned"
    reason: Prose = ""
    """Why the mission is paused or cancelled."""
    stop_now: bool = False
    """A pause that does not wait for running attempts."""
    base: BranchName
    start: ObjectId
    created: Signature
    checks: list[str]
    validators: list[ValidatorKind]
    assertions: list[Assertion] = Field(default_factory=list)
    merge: Merge | None = None

    @property
    def path(self) -> str:
        return "mission.yaml"

    @property
    def ended(self) -> bool:
        """These two states are final."""
        return self.state in ("merged", "cancelled")


class Attempt(Stored):
    task: Name
    agent: str
    result: Result
    started: Stamp
    ended: Stamp
    reason: Prose = ""
    """One line on why it did not land. The attempt's handoff file has the rest."""
    usage: Usage | None = None
    session: str | None = None
    bypass: bool = False


class Feature(FeatureSpec, Stored):
    """`features/<id>.yaml`: planned work, a fix, or a validator."""

    kind: Kind = "work"
    status: Literal["pending", "done", "failed", "cancelled"] = "pending"
    position: int
    round: int = 1
    summary: Prose = ""
    commits: list[ObjectId] = Field(default_factory=list)
    """What landed, oldest first. More than one after an edit or a revert."""
    notes: list[Prose] = Field(default_factory=list)
    """What people told the agent with `retry --note`."""
    taken_by: str | None = None
    cancellation: Signature | None = None
    removed: bool = False
    """An edit took it out of the plan."""
    reverted: Signature | None = None
    undone: int = 0
    """How many of its commits have been reverted."""
    merges: ObjectId | None = None
    """The commit of the base that this fix merges in."""
    contested: list[Prose] = Field(default_factory=list)
    """Files on which it lost a race. Nothing else lands on them until it has."""
    also_verify: list[str] = Field(default_factory=list)
    """Other features' commands that it once broke."""
    forgiven: int = 0
    """Attempts that no longer count against the limit."""
    imported: Prose | None = None
    """Its status in the tool that it came from. That is history, and no evidence."""
    attempts: list[Attempt] = Field(default_factory=list)

    @property
    def path(self) -> str:
        return f"features/{self.id}.yaml"

    @property
    def builds(self) -> bool:
        return self.kind in ("work", "fix")

    @property
    def holds_commits(self) -> bool:
        return len(self.commits) > self.undone

    @property
    def reversal(self) -> str | None:
        """Who reverted it and why, if no attempt has ended since."""
        by = self.reverted
        if by is None or (self.attempts and self.attempts[-1].ended > by.at):
            return None
        return f"reverted by {by.author}" + (f": {by.reason}" if by.reason else "")

    @property
    def charged(self) -> int:
        return sum(a.result in ("landed", "judged", "failed") for a in self.attempts)

    def usage(self) -> Usage:
        return Usage.total([attempt.usage for attempt in self.attempts])


class Item(Stored):
    """`items/<id>.yaml`: something said or found that a person or a fix must settle."""

    id: Name
    kind: Literal[
        "issue",
        "undone",
        "no_change",
        "flaky",
        "protected",
        "outside",
        "check",
        "assertion",
        "base",
        "review",
        "conflict",
    ]
    severity: Severity
    description: Prose
    detail: Prose = ""
    feature: str | None = None
    milestone: Prose
    raised: str
    status: Literal["open", "fixed", "dismissed"] = "open"
    command: str | None = None
    assertion: str | None = None
    origin: Prose | None = None
    """What outside the mission it came from, so that it is raised once."""
    fix: str | None = None
    dismissal: Signature | None = None

    @property
    def path(self) -> str:
        return f"items/{self.id}.yaml"


class Ran(Stored):
    """A command that we ran ourselves."""

    command: str
    exit_code: int
    timed_out: bool = False
    flaky: bool = False
    output: Prose = ""

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


class Account(Stored):
    """`handoffs/<feature>.<task>.yaml`: an agent's claims beside what we measured."""

    feature: Name
    task: Name
    result: Result
    problem: Prose = ""
    handoff: Handoff | None = None
    ran: list[Ran] = Field(default_factory=list)
    left_out: list[Prose] = Field(default_factory=list)
    """Secret files that stayed on the machine where the agent ran."""
    changed: list[Prose] = Field(default_factory=list)
    """The first files of what landed. They outlast a squash, which the commit does not."""

    @property
    def path(self) -> str:
        return account_path(self.feature, self.task)


def account_path(feature: str, task: str) -> str:
    return f"handoffs/{feature}.{task}.yaml"


class Judgement(Stored):
    status: Finding
    evidence: Prose = ""
    asked: str
    """A digest of the assertion's wording, so that an edit voids the judgement."""
    tree: ObjectId
    at: str


class Verdict(Stored):
    """`validations/<validator>.yaml`"""

    validator: Name
    passed: bool
    commit: ObjectId
    tree: ObjectId
    reviewed: list[str] = Field(default_factory=list)
    """The commits put to it, and the ids of features that landed without one."""
    assertions: dict[str, Judgement] = Field(default_factory=dict)

    @property
    def path(self) -> str:
        return f"validations/{self.validator}.yaml"


class Tip(Stored):
    """`tip.yaml`: the last commit of the mission's branch that we checked."""

    commit: ObjectId
    tree: ObjectId
    ran: list[Ran] = Field(default_factory=list)
    deferred: list[str] = Field(default_factory=list)
    """Checks that were failing before any feature could be blamed, and have not passed since."""

    @property
    def path(self) -> str:
        return "tip.yaml"


class Measured(Stored):
    """`validations/assertions.yaml`: the assertions that a command decides."""

    assertions: dict[str, Judgement] = Field(default_factory=dict)

    @property
    def path(self) -> str:
        return "validations/assertions.yaml"


class Triage(Stored):
    """`triage/<task>.yaml`: one look by the planner at a milestone's loose ends."""

    task: Name
    agent: str
    milestone: Prose
    started: Stamp
    ended: Stamp
    asked: list[str] = Field(default_factory=list)
    """The items, and the last attempts of failed features, that are not put to it again."""
    summary: Prose = ""
    problems: list[Prose] = Field(default_factory=list)
    """Why its answer, or a part of it, was not used."""
    usage: Usage | None = None

    @property
    def path(self) -> str:
        return f"triage/{self.task}.yaml"


Document = Head | Feature | Item | Account | Verdict | Tip | Measured | Triage
