"""A mission's standing, as the record and the refs give it."""

from datetime import datetime
from typing import cast

from gitmission.model.mission import Branch, Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import Feature, Item
from gitmission.model.status import AssertionRow, FeatureRow, ItemRow, Status, UsageRow
from gitmission.model.text import one_line
from gitmission.rules import gate, merging
from gitmission.rules.assertions import judgements
from gitmission.rules.schedule import waits
from gitmission.rules.staffing import OUT_OF_MONEY


def describe(mission: Mission, branch: Branch | None) -> Status:
    head = mission.head
    blockers = gate.blockers(mission, branch)
    state = "blocked" if head.state == "complete" and blockers else head.state
    tip = branch if branch and state != "merged" else mission.tip
    tree = tip.tree if tip else ""
    waiting = {feature.id: other for feature, other in waits(mission)}
    return Status(
        id=head.id,
        title=head.title,
        state=state,
        reason="nothing blocks it any more" if state == "blocked" and not blockers else head.reason,
        base=head.base,
        checks=head.checks,
        validators=list(head.validators),
        features=[feature_row(f, waiting.get(f.id)) for f in mission.features.values()],
        assertions=assertion_rows(mission, head.assertions, tree),
        items=[item_row(item) for item in mission.items.values()],
        blockers=[blocker.row() for blocker in blockers],
        usage=cast(UsageRow, mission.usage().model_dump()),
        warnings=warnings(mission),
        next=_next(mission, state, blockers),
    )


def feature_row(feature: Feature, waits_for: str | None = None) -> FeatureRow:
    attempts = feature.attempts
    if feature.status == "done":
        note = feature.summary
    elif feature.taken_by:
        note = f"taken by {feature.taken_by}"
    elif feature.reversal:
        note = feature.reversal
    elif waits_for:
        note = f"waits for {waits_for}"
    else:
        note = attempts[-1].reason if attempts else ""
    spans = (datetime.fromisoformat(a.ended) - datetime.fromisoformat(a.started) for a in attempts)
    return FeatureRow(
        id=feature.id,
        kind=feature.kind,
        milestone=feature.milestone,
        status=feature.status,
        attempts=feature.charged,
        agent=attempts[-1].agent if attempts else feature.agent,
        seconds=round(sum(span.total_seconds() for span in spans), 3),
        cost_usd=feature.usage().cost_usd if attempts else None,
        note=one_line(note or feature.description),
    )


def assertion_rows(mission: Mission, assertions: list[Assertion], tree: str) -> list[AssertionRow]:
    judged = judgements(mission, tree)
    return [
        AssertionRow(
            id=a.id, status=judged[a.id].status if a.id in judged else "pending", text=a.text
        )
        for a in assertions
    ]


def item_row(item: Item) -> ItemRow:
    return ItemRow(
        id=item.id,
        feature=item.feature or "",
        severity=item.severity,
        description=item.description,
        status=item.status,
        kind=item.kind,
        fix=item.fix,
    )


def warnings(mission: Mission) -> list[str]:
    """What this mission's 'done' does not cover."""
    head, found = mission.head, []
    if not head.checks:
        own = any(f.verify for f in mission.features.values())
        but = "only each feature's own `verify` is run" if own else "no command tests its work"
        found.append(f"This mission has no checks: {but}.")
    if skipped := sorted({"scrutiny", "user-testing"} - set(head.validators)):
        found.append(f"This mission runs without {' and '.join(skipped)}.")
    return [*found, *merging.warnings(mission)]


def _next(mission: Mission, state: str, blockers: list[gate.Blocker]) -> str | None:
    if state in ("merged", "cancelled"):
        return None
    run = f"git mission run {mission.id}"
    if not blockers:
        return f"git mission merge {mission.id}"
    if state == "paused" and mission.head.reason.startswith(OUT_OF_MONEY):
        return f"{run} --budget-usd N"
    return next((b.next for b in blockers if b.next != run), run) if state == "blocked" else run
