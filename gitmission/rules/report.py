"""A mission, written up for a reviewer."""

from collections import defaultdict
from datetime import datetime
from typing import cast

from gitmission.model.mission import Branch, Mission
from gitmission.model.record import Account, Feature, Ran, account_path
from gitmission.model.report import AttemptRow, CommandRow, Evidence, FeatureEntry, Report, Round
from gitmission.rules import validation
from gitmission.rules.assertions import judgements
from gitmission.rules.attention import concerns
from gitmission.rules.plan import edges
from gitmission.rules.status import describe


def compose(mission: Mission, branch: Branch | None, accounts: list[Account]) -> Report:
    head = mission.head
    status = describe(mission, branch)
    tip = branch or mission.tip
    told = {(account.feature, account.task): account for account in accounts}
    features = list(mission.features.values())
    graph = edges(mission.builders())
    entries = {f.id: _entry(mission, f, graph.get(f.id, []), told) for f in features}
    tree = tip.tree if tip else ""
    checked = {ran.command: _command(ran) for ran in mission.checks_on(tree)}
    verdict = "not ready" if status["blockers"] else "ready"
    if head.ended:
        verdict = "forced" if head.merge and head.merge.forced_past else head.state
    return Report(
        id=head.id,
        title=head.title,
        goal=head.goal,
        state=status["state"],
        base=head.base,
        verdict=verdict,
        reason=head.reason,
        tip=branch.tip if branch else mission.tip.commit if mission.tip else None,
        blockers=status["blockers"],
        attention=concerns(mission, branch, accounts),
        checks=[checked.get(c) or CommandRow(command=c, status="pending") for c in head.checks],
        assertions=_evidence(mission, tree),
        features=[entries[f.id] for f in features if f.builds],
        validations=[_round(mission, f, entries[f.id]) for f in features if not f.builds],
        elapsed_seconds=_elapsed([span for feature in features for span in _spans(feature)]),
        agent_seconds=round(sum(entry["seconds"] for entry in entries.values()), 3),
        usage=status["usage"],
    )


def _command(ran: Ran) -> CommandRow:
    status = "failed" if not ran.passed else "flaky" if ran.flaky else "passed"
    return CommandRow(command=ran.command, status=status)


def moment(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()


def _spans(feature: Feature) -> list[tuple[float, float]]:
    return [(moment(attempt.started), moment(attempt.ended)) for attempt in feature.attempts]


def _elapsed(spans: list[tuple[float, float]]) -> float:
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return round(total, 3)


def _entry(
    mission: Mission, feature: Feature, needs: list[str], told: dict[tuple[str, str], Account]
) -> FeatureEntry:
    accounts = [told.get((feature.id, attempt.task)) for attempt in feature.attempts]
    return FeatureEntry(
        id=feature.id,
        kind=feature.kind,
        milestone=feature.milestone,
        status=feature.status,
        description=feature.description,
        summary=feature.summary,
        needs=needs,
        commits=feature.commits,
        files=sorted({path for account in accounts if account for path in account.changed}),
        attempts=[
            AttemptRow(
                task=attempt.task,
                agent=attempt.agent,
                result=attempt.result,
                started=attempt.started,
                ended=attempt.ended,
                reason=attempt.reason,
                handoff=f"{mission.id}/{account_path(feature.id, attempt.task)}",
                ran=[_command(ran) for ran in account.ran] if account else [],
            )
            for attempt, account in zip(feature.attempts, accounts, strict=True)
        ],
        seconds=round(sum(end - start for start, end in _spans(feature)), 3),
        cost_usd=feature.usage().cost_usd,
    )


def _round(mission: Mission, validator: Feature, entry: FeatureEntry) -> Round:
    given = mission.verdicts.get(validator.id)
    findings = [item for item in mission.items.values() if item.feature == validator.id]
    if given is None or validator.status != "done":
        verdict = "no verdict" if validator.status == "failed" else str(validator.status)
    elif given.passed:
        verdict = "passed"
    elif not any(item.severity == "blocking" for item in findings):
        verdict = "blocked"
    else:
        verdict = "overruled" if validation.stands(mission, validator) else "found faults"
    more = {
        "round": validator.round,
        "verdict": verdict,
        "commit": given and given.commit,
        "findings": [f"{item.description} ({item.status})" for item in findings],
    }
    return cast(Round, {**entry, **more})


def _evidence(mission: Mission, tree: str) -> list[Evidence]:
    judged = judgements(mission, tree)
    makers = defaultdict(list)
    for feature in mission.features.values():
        for name in feature.fulfills:
            makers[name].append(feature.id)
    return [
        Evidence(
            id=assertion.id,
            text=assertion.text,
            status=last.status if (last := judged.get(assertion.id)) else "pending",
            evidence=last.evidence if last else "",
            run=assertion.run,
            features=makers[assertion.id],
            on_tip=bool(last and last.tree == tree),
        )
        for assertion in mission.head.assertions
    ]
