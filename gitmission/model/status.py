"""What `status` answers. Plain data, so that a cached answer needs no model."""

from typing import NotRequired, TypedDict


class UsageRow(TypedDict):
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None


class Activity(TypedDict):
    """What a feature is going through right now."""

    phase: str
    """`working`, `queued` or `checking`."""
    task: str
    agent: str
    since: float
    action: str
    cost_usd: NotRequired[float | None]


class FeatureRow(TypedDict):
    id: str
    kind: str
    milestone: str
    status: str
    attempts: int
    agent: str | None
    seconds: float
    cost_usd: float | None
    note: str
    """One line: what it did, why it was sent back, or what it waits for."""
    activity: NotRequired[Activity]
    interrupted: NotRequired[bool]


class AssertionRow(TypedDict):
    id: str
    status: str
    text: str


class ItemRow(TypedDict):
    id: str
    feature: str
    """Empty when no feature raised it."""
    severity: str
    description: str
    status: str
    kind: str
    fix: str | None


class BlockerRow(TypedDict):
    code: str
    message: str
    next: str


class RunRow(TypedDict):
    task: str
    pid: int
    doing: str


class Status(TypedDict):
    id: str
    title: str
    state: str
    reason: str
    base: str
    checks: list[str]
    validators: list[str]
    features: list[FeatureRow]
    assertions: list[AssertionRow]
    items: list[ItemRow]
    blockers: list[BlockerRow]
    usage: UsageRow
    warnings: list[str]
    next: str | None
    """The command that takes the mission further."""
    run: NotRequired[RunRow]
    """The runner on this machine, while there is one."""
