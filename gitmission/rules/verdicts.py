"""What becomes of a validator's answer."""

from gitmission.model.handoff import Handoff
from gitmission.model.job import AgentResult
from gitmission.model.mission import Event, Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import Feature, Item, Judgement, Verdict
from gitmission.model.settings import Settings
from gitmission.model.text import count, listing
from gitmission.rules.assertions import wording
from gitmission.rules.attempts import close_attempt, raise_said
from gitmission.rules.draft import Draft
from gitmission.rules.schedule import gathering
from gitmission.rules.validation import Assignment


def judge(
    mission: Mission, result: AgentResult, given: Assignment, settings: Settings, at: str
) -> Event:
    draft = Draft(mission, at)
    validator = mission.features[result.feature]
    handoff = result.handoff
    if handoff is None:
        return _unusable(draft, validator, result, settings, result.problem)
    later = validator.kind == "scrutiny" and any(
        (f.kind, f.milestone) == ("scrutiny", validator.milestone) and f.status == "done"
        for f in mission.features.values()
    )
    blocking = raise_said(draft, validator, handoff, lenient=later)
    rulings = {name.casefold(): ruling for name, ruling in handoff.assertions.items()}
    if silent := [a.id for a in given.assertions if a.id.casefold() not in rulings]:
        fix_findings(draft, mission, blocking, validator.round + 1, settings)
        return _unusable(draft, validator, result, settings, f"no word on {listing(silent)}")
    judged = {
        a.id: Judgement(**dict(rulings[a.id.casefold()]), asked=wording(a), tree=given.tree, at=at)
        for a in given.assertions
    }
    blocking += [
        raise_failed(draft, validator, assertion, judged[assertion.id].evidence)
        for assertion in given.assertions
        if judged[assertion.id].status == "failed"
    ]
    all_passed = all(judgement.status == "passed" for judgement in judged.values())
    if all_passed and not blocking:
        blocking = _raise_bare_failure(draft, validator, handoff)
    passed = all_passed and not blocking
    done = validator.but(status="done", summary=handoff.summary)
    close_attempt(draft, done, result, "judged", settings)
    draft.put(
        Verdict(
            validator=validator.id,
            passed=passed,
            commit=given.commit,
            tree=given.tree,
            reviewed=given.subjects,
            assertions=judged,
        )
    )
    fix_findings(draft, mission, blocking, validator.round + 1, settings)
    _close_mended(draft, judged, result.started)
    found = f"found {count(len(blocking), 'fault')}" if blocking else "could not judge everything"
    return draft.event(f"{validator.id} {'passed' if passed else found}")


def _close_mended(draft: Draft, judged: dict[str, Judgement], started: str) -> None:
    """An assertion that was left to a person, and passes on later work, has been mended."""
    for item in draft.mission.open_items():
        now = judged.get(item.assertion or "")
        then = draft.mission.verdicts.get(item.feature or "")
        if not (now and then) or item.fix or started < item.raised:
            continue
        if now.status == "passed" and now.tree != then.tree:
            draft.close_item(item.but(status="fixed"))


def fix_findings(
    draft: Draft, before: Mission, findings: list[Item], round_: int, settings: Settings
) -> None:
    """The findings of one round share one fix, whether a validator or a command made them."""
    found_in = {item.milestone for item in findings}
    waiting = gathering(before).values()
    if shared := [fix for fix in waiting if fix.milestone in found_in and fix.round <= round_]:
        draft.widen_fix(shared[0], findings)
    else:
        draft.fix_within_limit(findings, round_, settings.limits.rounds)


def _unusable(
    draft: Draft, validator: Feature, result: AgentResult, settings: Settings, why: str
) -> Event:
    problem = f"the validator gave no usable verdict, which says nothing of the work: {why}"
    close_attempt(draft, validator, result, "failed", settings, problem)
    return draft.event(f"{validator.id} gave no usable verdict")


def _raise_bare_failure(draft: Draft, validator: Feature, handoff: Handoff) -> list[Item]:
    """A validator that says 'failure' and names no finding has still not passed the work."""
    if handoff.outcome != "failure":
        return []
    said = handoff.summary
    return [draft.add_item(validator, kind="issue", severity="blocking", description=said)]


def raise_failed(
    draft: Draft, validator: Feature | None, assertion: Assertion, evidence: str, **fields: str
) -> Item:
    return draft.add_item(
        validator,
        kind="assertion",
        severity="blocking",
        description=f"{assertion.id} does not hold: {assertion.text}",
        detail=evidence,
        assertion=assertion.id,
        command=assertion.run,
        **fields,
    )
