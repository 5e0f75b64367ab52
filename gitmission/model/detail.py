"""What `show` and `items` answer: the record's files as plain data."""

from typing import Any, TypedDict

from gitmission.model.status import FeatureRow, ItemRow, UsageRow


class SignatureRow(TypedDict):
    author: str
    at: str
    reason: str
    agent: bool


class ItemDetail(ItemRow):
    """`model.record.Item` describes the fields."""

    mission: str
    detail: str
    milestone: str
    raised: str
    command: str | None
    assertion: str | None
    origin: str | None
    dismissal: SignatureRow | None


class FeatureDetail(FeatureRow):
    """`model.record.Feature` describes the fields. Its bookkeeping is there too, untyped."""

    mission: str
    description: str
    summary: str
    needs: list[str] | None
    verify: list[str]
    fulfills: list[str]
    commits: list[str]
    notes: list[str]
    taken_by: str | None
    cancellation: SignatureRow | None
    reverted: SignatureRow | None
    usage: UsageRow
    branch: str | None
    """Where its attempts are, if this clone has them."""
    history: list[dict[str, Any]]
    """For each attempt, the fields of an `Attempt` and of its `Account`."""
    verdict: dict[str, Any] | None
    """For a validator, the fields of its `Verdict`."""
    items: list[ItemDetail]
