"""What becomes of a validator's answer, and of the commands that we run on the tip."""

from gitmission.model.handoff import Handoff
from gitmission.model.job import AgentResult
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import Feature, Item, Judgement, Measured, Ran, Tip, Verdict
from gitmission.model.settings import Settings
from gitmission.model.text import count, listing
from gitmission.rules.assertions import judgeable, wording
from gitmission.rules.attempts import close_attempt, failure_of, raise_flaky, raise_said
from gitmission.rules.draft import Draft, last_round
from gitmission.rules.validation import Assignment


def judge(
    mission: Mission, result: AgentResult, given: Assignment, settings: Settings, at: str
) -> Event:
    draft, validator, handoff = Draft(mission, at), mission.features[result.feature], result.handoff
    if handoff is None:
        return _unusable(draft, validator, result, settings, result.problem)
    later = validator.kind == "scrutiny" and any(
        (f.kind, f.milestone) == ("scrutiny", validator.milestone) and f.status == "done"
        for f in mission.features.values()
    )
    blocking = raise_said(draft, validator, handoff, lenient=later)
    rulings = {name.casefold(): ruling for name, ruling in handoff.assertions.items()}
    if silent := [a.id for a in given.assertions if a.id.casefold() not in rulings]:
        draft.fix_within_limit(blocking, validator.round + 1, settings.limits.rounds)
        return _unusable(draft, validator, result, settings, f"no word on {listing(silent)}")
    judged = {
        a.id: Judgement(**dict(rulings[a.id.casefold()]), asked=wording(a), tree=given.tree, at=at)
        for a in given.assertions
    }
    blocking += [
        _raise_failed(draft, validator, assertion, judged[assertion.id].evidence)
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
    draft.fix_within_limit(blocking, validator.round + 1, settings.limits.rounds)
    found = f"found {count(len(blocking), 'fault')}" if blocking else "could not judge everything"
    return draft.event(f"{validator.id} {'passed' if passed else found}")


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


def _raise_failed(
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


def measure(
    mission: Mission, asked: list[Assertion], tree: str, ran: list[Ran], settings: Settings, at: str
) -> Event:
    """Record the commands that decide these assertions."""
    draft, by_command, judged = Draft(mission, at), {one.command: one for one in ran}, {}
    milestone_of = judgeable(mission)
    failed: dict[str, list[Item]] = {}
    for assertion in asked:
        one = by_command[assertion.run or ""]
        evidence = f"`{one.command}` passed" if one.passed else f"{failure_of(one)}\n{one.output}"
        judged[assertion.id] = Judgement(
            status="passed" if one.passed else "failed",
            evidence=evidence,
            asked=wording(assertion),
            tree=tree,
            at=at,
        )
        if one.passed:
            _settle(draft, "assertion", one.command)
        elif milestone := milestone_of.get(assertion.id):
            earlier = mission.measured.assertions.get(assertion.id)
            if not (earlier and (earlier.tree, earlier.asked) == (tree, wording(assertion))):
                item = _raise_failed(draft, None, assertion, evidence, milestone=milestone)
                failed.setdefault(milestone, []).append(item)
    draft.put(Measured(assertions=mission.measured.assertions | judged))
    raise_flaky(draft, None, ran)
    for milestone, items in failed.items():
        draft.fix_within_limit(items, last_round(mission, milestone) + 1, settings.limits.rounds)
    return draft.event(", ".join(f"{name} {j.status}" for name, j in judged.items()))


def unchecked(mission: Mission, branch: Branch, again: bool) -> bool:
    """Whether the checks are due on the tip. With `again`, a failure is not taken as known."""
    tip = mission.tip
    ran = tip.ran if tip and tip.tree == branch.tree else []
    return not {one.command for one in ran if one.passed or not again} >= set(mission.head.checks)


def check_tip(mission: Mission, branch: Branch, ran: list[Ran], at: str) -> Event:
    """Record the checks on a tip that no landing has proved: the base, or a person's commit."""
    draft = Draft(mission, at)
    known = mission.tip.deferred if mission.tip else []
    where = f"{branch.tip[:8]}, a commit added to the mission" if branch.own else "the base"
    failing = [one for one in ran if not one.passed]
    for one in ran:
        if one.passed:
            _settle(draft, "check", one.command)
        elif one.command not in known:
            draft.add_item(
                None,
                kind="check",
                severity="blocking",
                description=f"the check {failure_of(one)} on {where}, before any agent's change",
                detail=one.output,
                command=one.command,
            )
    raise_flaky(draft, None, ran)
    deferred = [one.command for one in failing]
    draft.put(Tip(commit=branch.tip, tree=branch.tree, ran=ran, deferred=deferred))
    return draft.event(f"checks {'fail' if failing else 'pass'} on {branch.tip[:8]}")


def _settle(draft: Draft, kind: str, command: str) -> None:
    """A command that now passes ends its item, and the fix that has nothing left to do."""
    for item in draft.mission.open_items():
        if (item.kind, item.command) == (kind, command):
            draft.close_item(item.but(status="fixed"))
