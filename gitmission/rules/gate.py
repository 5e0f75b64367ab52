"""The gate: one function of the record and the refs. No blockers means that it is open."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitmission.model.mission import Branch, Mission
from gitmission.model.names import mission_branch
from gitmission.model.record import Feature
from gitmission.model.status import BlockerRow
from gitmission.model.text import count, listing, one_line
from gitmission.rules import validation
from gitmission.rules.assertions import judgements
from gitmission.rules.schedule import restoring, waits


class Blocker(NamedTuple):
    code: Literal["feature", "validator", "assertion", "item", "check", "stale"]
    message: str
    next: str
    """The command that does something about it."""

    def row(self) -> BlockerRow:
        return BlockerRow(code=self.code, message=self.message, next=self.next)


def blockers(mission: Mission, branch: Branch | None) -> list[Blocker]:
    if mission.head.state == "merged":
        return []
    if mission.head.state == "cancelled":
        return [Blocker("feature", "the mission was cancelled", "git mission create PLAN")]
    if branch is None:
        message = f"the branch {mission_branch(mission.id)} is missing"
        return [Blocker("stale", message, _run(mission))]
    return [
        *_leaks(mission, branch),
        *_items(mission),
        *_features(mission, branch),
        *_validators(mission, branch),
        *_checks(mission, branch),
        *_assertions(mission, branch),
    ]


def _run(mission: Mission) -> str:
    return f"git mission run {mission.id}"


def _retry(mission: Mission, name: str) -> str:
    return f"git mission retry {mission.id}/{name}"


def _failure(feature: Feature) -> str:
    if feature.reversal:
        return f"{feature.id} was {one_line(feature.reversal)}"
    reason = feature.attempts[-1].reason if feature.attempts else ""
    return f"{feature.id} failed after {count(feature.charged, 'attempt')}: {reason}"


def _leaks(mission: Mission, branch: Branch) -> Iterator[Blocker]:
    """A later commit that removes the file is no cure: the history is merged too."""
    if branch.leaks:
        name = mission_branch(mission.id)
        paths = one_line(listing(list(branch.leaks)), 400)
        step = f"git rebase -i {mission.head.base} {name}, and take it out of that commit"
        yield Blocker("stale", f"a commit on {name} holds a secret, in {paths}", step)


def _items(mission: Mission) -> Iterator[Blocker]:
    for item in mission.open_items():
        fix = mission.features.get(item.fix or "")
        if item.kind == "check" and not fix:
            fix = next(iter(restoring(mission)), None)
        if fix and fix.status == "pending":
            step = _run(mission)
        elif fix and fix.status == "failed":
            step = _retry(mission, fix.id)
        else:
            step = f"git mission fix {item.id}, or git mission dismiss {item.id} --reason TEXT"
        message = f"{item.id} ({item.kind}) is open: {one_line(item.description)}"
        if item.severity == "blocking" and not item.fix and item.kind in ("issue", "assertion"):
            message += " [limits.rounds was reached]"
        yield Blocker("item", message, step)


def _features(mission: Mission, branch: Branch) -> Iterator[Blocker]:
    for feature in mission.features.values():
        if feature.status == "failed" and feature.builds:
            yield Blocker("feature", _failure(feature), _retry(mission, feature.id))
        elif feature.id in branch.lost and branch.behind:
            message = f"{feature.id} landed, but this clone lacks its commit"
            yield Blocker("feature", message, "git mission sync")
        elif feature.id in branch.lost:
            message = f"{feature.id} landed, but its commit is no longer on the branch"
            yield Blocker("feature", message, _retry(mission, feature.id))
    for feature, waiting in waits(mission):
        if not feature.builds:
            continue
        need = mission.features.get(waiting or "")
        if feature.taken_by and not waiting:
            step = f"git mission handoff {mission.id}/{feature.id} --file HANDOFF"
            yield Blocker("feature", f"{feature.id} was taken by {feature.taken_by}", step)
        elif need and need.status == "cancelled":
            message = f"{feature.id} needs {need.id}, which was cancelled"
            step = f"{_retry(mission, need.id)}, or git mission cancel {mission.id}/{feature.id}"
            yield Blocker("feature", message, step)
        else:
            state = f"waits for {waiting}" if waiting else "has not landed"
            yield Blocker("feature", f"{feature.id} {state}", _run(mission))


def _validators(mission: Mission, branch: Branch) -> Iterator[Blocker]:
    stages = validation.milestones(mission)
    todo = validation.subjects(stages, branch)
    stages = [stage for stage in stages if stage.wanted or branch.own]
    unreviewed: list[str] = []
    testers_stand = bool(stages)
    for stage in stages:
        for kind in mission.head.validators:
            last = stage.latest(kind)
            if last is None or not validation.stands(mission, last):
                testers_stand = testers_stand and kind != "user-testing"
                yield _unsettled(mission, f"{kind} of {stage.name}", last)
            elif kind == "scrutiny":
                seen = validation.reviewed(mission, stage, kind)
                unreviewed += [c[:8] for c in todo[stage.name] if c not in seen and c in branch.own]
    if unreviewed:
        message = f"scrutiny has not reviewed {count(len(unreviewed), 'commit')}"
        yield Blocker("stale", f"{message}: {listing(unreviewed)}", _run(mission))
    tested = "user-testing" in mission.head.validators
    if tested and testers_stand and not validation.tested_on(mission, branch.tree):
        yield Blocker("validator", "user-testing has not tried the tip", _run(mission))


def _unsettled(mission: Mission, what: str, last: Feature | None) -> Blocker:
    if last is None or last.status == "pending":
        return Blocker("validator", f"{what} has given no verdict yet", _run(mission))
    if last.status == "done":
        message = f"{what} found faults in round {last.round}, and no later round has passed"
        return Blocker("validator", message, _run(mission))
    message = _failure(last) if last.status == "failed" else f"{what} was cancelled"
    return Blocker("validator", message, _retry(mission, last.id))


def _checks(mission: Mission, branch: Branch) -> Iterator[Blocker]:
    results = {ran.command: ran for ran in mission.checks_on(branch.tree)}
    for command in mission.head.checks:
        shown = f"`{one_line(command)}`"
        if command not in results:
            yield Blocker("check", f"{shown} has not run on the tip", _run(mission))
        elif not results[command].passed:
            items = [i for i in mission.items.values() if (i.kind, i.command) == ("check", command)]
            deferred = items and items[-1].status == "dismissed"
            last_chance = deferred and not any(f.status == "pending" for f in mission.builders())
            step = f"git mission fix {items[-1].id}" if last_chance else _run(mission)
            yield Blocker("check", f"{shown} fails on the tip", step)


def _assertions(mission: Mission, branch: Branch) -> Iterator[Blocker]:
    if not mission.head.assertions:
        return
    judged = judgements(mission, branch.tree)
    judges = {
        name: v.validator
        for v in mission.verdicts.values()
        for name, j in v.assertions.items()
        if judged.get(name) is j
    }
    wanted = {a for f in mission.features.values() if f.status != "cancelled" for a in f.fulfills}
    for assertion in mission.head.assertions:
        name = assertion.id
        last = judged.get(assertion.id)
        step = _run(mission)
        if name not in wanted:
            state = "has only cancelled features"
            step = f"git mission edit {mission.id}"
        elif last is None:
            state = "has not been judged"
        elif last.status != "passed":
            verdict = "is blocked" if last.status == "blocked" else "failed"
            state = f"{verdict}: {one_line(last.evidence)}"
            if name in judges and last.tree == branch.tree:
                step = _retry(mission, judges[name])
        elif last.tree != branch.tree:
            state = "passed earlier, and has not been judged on the tip"
        else:
            continue
        yield Blocker("assertion", f"{name} {state}", step)
