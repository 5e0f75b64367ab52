"""What `report` answers. Plain data: every format is drawn from it."""

from typing import NamedTuple, TypedDict

from gitmission.model.status import BlockerRow, UsageRow


class Topic(NamedTuple):
    title: str
    grave: bool


TOPICS = {
    "forced": Topic("Merged past the gate", True),
    "conflict": Topic("Conflicts between clones", True),
    "open": Topic("Open items", True),
    "uncovered": Topic("Skipped checks and validators", True),
    "deleted_tests": Topic("Deleted tests", True),
    "protected": Topic("Protected files changed", True),
    "dismissed": Topic("Dismissed without a fix", False),
    "contradicted": Topic("Claims that our own run contradicted", False),
    "cancelled": Topic("Features cancelled or reverted", False),
    "outside": Topic("Work that no agent of this mission did", False),
    "secret": Topic("Secret files kept out", False),
    "bypass": Topic("Agents with their permission checks off", False),
}
"""What may need a human eye, the gravest first."""


class Concern(TypedDict):
    topic: str
    text: str
    feature: str | None
    item: str | None
    outcome: str
    """What became of it: who dismissed it and why, or what fixed it."""


class Evidence(TypedDict):
    id: str
    text: str
    status: str
    evidence: str
    run: str | None
    features: list[str]
    on_tip: bool


class CommandRow(TypedDict):
    command: str
    status: str


class AttemptRow(TypedDict):
    task: str
    agent: str
    result: str
    started: str
    ended: str
    reason: str
    handoff: str
    """The file's path on the record branch."""
    ran: list[CommandRow]


class FeatureEntry(TypedDict):
    id: str
    kind: str
    milestone: str
    status: str
    description: str
    summary: str
    needs: list[str]
    commits: list[str]
    files: list[str]
    attempts: list[AttemptRow]
    seconds: float
    cost_usd: float | None


class Round(FeatureEntry):
    round: int
    verdict: str
    commit: str | None
    findings: list[str]


class Report(TypedDict):
    id: str
    title: str
    goal: str
    state: str
    base: str
    verdict: str
    """`ready`, `not ready`, `merged`, `forced` or `cancelled`."""
    reason: str
    tip: str | None
    blockers: list[BlockerRow]
    attention: list[Concern]
    checks: list[CommandRow]
    assertions: list[Evidence]
    features: list[FeatureEntry]
    validations: list[Round]
    elapsed_seconds: float
    """The time during which any agent was at work."""
    agent_seconds: float
    usage: UsageRow
