"""The commands that we run on the tip itself: when each is due, and what its result changes."""

from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import Item, Judgement, Measured, Ran, Tip
from gitmission.model.settings import Settings
from gitmission.rules.assertions import judgeable, judgements, wording
from gitmission.rules.attempts import failure_of, raise_flaky
from gitmission.rules.draft import Draft, last_round
from gitmission.rules.validation import milestones
from gitmission.rules.verdicts import fix_findings, raise_failed


def unchecked(mission: Mission, branch: Branch, again: bool) -> bool:
    """Whether the checks are due on the tip. With `again`, a failure is not taken as known."""
    known = {ran.command for ran in mission.checks_on(branch.tree) if ran.passed or not again}
    return not known.issuperset(mission.head.checks)


def check_tip(mission: Mission, branch: Branch, ran: list[Ran], at: str) -> Event:
    """Record the checks on a tip that no landing has proved: the base, or a person's commit."""
    draft = Draft(mission, at)
    known = mission.tip.deferred if mission.tip else []
    where = "the base, before any agent's change"
    if branch.own:
        where = f"the mission's branch, at {branch.tip[:8]}"
    failing = [one for one in ran if not one.passed]
    for one in ran:
        if one.passed:
            draft.settle("check", one.command)
        elif one.command not in known:
            draft.add_item(
                None,
                kind="check",
                severity="blocking",
                description=f"the check {failure_of(one)} on {where}",
                detail=one.output,
                command=one.command,
            )
    raise_flaky(draft, None, ran)
    deferred = [one.command for one in failing]
    draft.put(Tip(commit=branch.tip, tree=branch.tree, ran=ran, deferred=deferred))
    return draft.event(f"checks {'fail' if failing else 'pass'} on {branch.tip[:8]}")


def to_measure(mission: Mission, branch: Branch, again: bool) -> list[Assertion]:
    """Assertions whose command is due: when their milestone is built, and last on the tip.

    With `again`, one that failed on this very tree is due too.
    """
    commanded = [a for a in mission.head.assertions if a.run]
    if not commanded:
        return []
    stages = milestones(mission)
    built = {stage.name for stage in stages if stage.built}
    ready = judgeable(mission)
    judged = judgements(mission, branch.tree)
    being_fixed = {item.assertion for item in mission.open_items()}

    def due(name: str) -> bool:
        last = judged.get(name)
        if last is None:
            return True
        if last.tree == branch.tree:
            return again and last.status != "passed"
        return len(built) == len(stages) or (last.status != "passed" and name not in being_fixed)

    return [a for a in commanded if ready.get(a.id) in built and due(a.id)]


def measure(
    mission: Mission, asked: list[Assertion], tree: str, ran: list[Ran], settings: Settings, at: str
) -> Event:
    """Record the commands that decide these assertions."""
    draft = Draft(mission, at)
    by_command = {one.command: one for one in ran}
    judged = {}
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
            draft.settle("assertion", one.command)
        elif milestone := milestone_of.get(assertion.id):
            earlier = mission.measured.assertions.get(assertion.id)
            if not (earlier and (earlier.tree, earlier.asked) == (tree, wording(assertion))):
                item = raise_failed(draft, None, assertion, evidence, milestone=milestone)
                failed.setdefault(milestone, []).append(item)
    draft.put(Measured(assertions=mission.measured.assertions | judged))
    raise_flaky(draft, None, ran)
    for milestone, items in failed.items():
        fix_findings(draft, mission, items, last_round(mission, milestone) + 1, settings)
    return draft.event(", ".join(f"{name} {j.status}" for name, j in judged.items()))
