"""What every finished attempt leaves in the record, whoever made it."""

from gitmission.model.handoff import Handoff
from gitmission.model.job import AgentResult
from gitmission.model.mission import Event, Mission
from gitmission.model.record import Account, Attempt, Feature, Item, Ran, Result
from gitmission.model.settings import Settings
from gitmission.model.text import one_line
from gitmission.rules import mishaps
from gitmission.rules.draft import Draft, digest

MOST_FILES = 200
OUTDATED = "the feature was cancelled, changed or taken while the attempt ran"


def number(feature: Feature) -> int:
    """The number of its next attempt. Only attempts that came to an end of their own count."""
    return 1 + sum(a.result not in ("stopped", "unavailable") for a in feature.attempts)


def asked(mission: Mission, feature: Feature) -> str:
    """A digest of what an attempt is told to do. When it changes, the attempt is void."""
    told = feature.description, feature.verify, feature.notes, feature.agent, feature.taken_by
    return digest(*told, [(a.id, a.text, a.run) for a in mission.assertions_of(feature)])


def still_wanted(mission: Mission, name: str, was_asked: str) -> bool:
    feature = mission.features.get(name)
    return bool(feature and feature.status == "pending" and asked(mission, feature) == was_asked)


def close_attempt(
    draft: Draft,
    feature: Feature,
    result: AgentResult,
    verdict: Result,
    settings: Settings,
    problem: str = "",
    ran: list[Ran] | None = None,
) -> Feature:
    attempt = Attempt(
        task=result.task,
        agent=result.agent,
        result=verdict,
        started=result.started,
        ended=result.ended,
        reason=one_line(problem, 400),
        usage=result.usage,
        session=result.session,
        bypass=result.bypass,
    )
    feature = feature.but(attempts=[*feature.attempts, attempt])
    used_up = feature.charged - feature.forgiven >= settings.limits.attempts
    if verdict == "failed" and used_up and not feature.taken_by:
        feature = feature.but(status="failed")
    account = Account(
        feature=feature.id,
        task=result.task,
        result=verdict,
        problem=problem,
        handoff=result.handoff,
        ran=ran or [],
        left_out=result.work.left_out if result.work else [],
        changed=list(result.work.changes)[:MOST_FILES]
        if result.work and verdict == "landed"
        else [],
    )
    draft.put(feature, account)
    mishaps.raise_items(draft, feature, result)
    return feature


def interrupt(
    mission: Mission, result: AgentResult, why: str, settings: Settings, at: str, hold: bool = False
) -> Event | None:
    """An attempt that ended through no fault of the work. It costs nothing.

    With `hold`, the feature waits for a person's `retry`.
    """
    draft = Draft(mission, at)
    feature = mission.features.get(result.feature)
    if feature is None:
        return None
    if hold and feature.status == "pending":
        feature = feature.but(status="failed")
    absent = result.fault and result.fault.kind in ("limit", "login")
    verdict: Result = "unavailable" if absent else "stopped"
    close_attempt(draft, feature, result, verdict, settings, why)
    return draft.event(f"{result.feature} {verdict}: {one_line(why, 100)}")


def raise_said(
    draft: Draft, feature: Feature, handoff: Handoff, fix: str | None = None, lenient: bool = False
) -> list[Item]:
    """Open an item for all that the handoff reports, and return the blocking ones.

    `fix` is the feature that is to settle what is undone or blocking. With `lenient`, an issue
    that does not block is only a suggestion.
    """
    assigned = {"fix": fix} if fix else {}
    undone = handoff.left_undone
    if handoff.outcome == "partial" and not undone:
        undone = [f"{feature.id} is only partly done: {handoff.summary}"]
    for line in undone:
        draft.add_item(
            feature, kind="undone", severity="non_blocking", description=line, **assigned
        )
    raised = [
        draft.add_item(
            feature,
            kind="issue",
            severity=issue.severity,
            description=issue.description,
            detail=issue.suggested_fix,
            **(assigned if issue.severity == "blocking" else {}),
        )
        for issue in handoff.issues
        if issue.severity == "blocking" or (issue.severity == "non_blocking" and not lenient)
    ]
    return list({item.id: item for item in raised if item.severity == "blocking"}.values())


def raise_flaky(draft: Draft, feature: Feature | None, ran: list[Ran]) -> None:
    """Name each command that passed only on its second run, once a mission."""
    for one in ran:
        known = (i for i in draft.mission.items.values() if i.status != "fixed")
        if one.flaky and not any((i.kind, i.command) == ("flaky", one.command) for i in known):
            draft.add_item(
                feature,
                kind="flaky",
                severity="non_blocking",
                description=f"`{one.command}` is flaky: it failed, then passed on the same tree",
                detail=one.output,
                command=one.command,
            )


def failure_of(ran: Ran) -> str:
    how = "timed out (limits.timeout)" if ran.timed_out else f"exited with {ran.exit_code}"
    return f"`{ran.command}` {how}"


def interrupted(result: AgentResult) -> bool:
    """It ended for a reason that is neither the agent's doing nor the work's."""
    return result.fault is not None and result.fault.kind not in ("provider", "timeout")
