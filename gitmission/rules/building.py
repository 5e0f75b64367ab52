"""What becomes of a worker's attempt: it is sent back, or it lands."""

from dataclasses import dataclass, field

from gitmission.model.job import AgentResult, CheckResult
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.record import Feature, Ran, Result, Tip
from gitmission.model.settings import Settings
from gitmission.model.text import listing, one_line
from gitmission.rules import files
from gitmission.rules.attempts import close_attempt, failure_of, raise_flaky, raise_said
from gitmission.rules.draft import Draft
from gitmission.rules.merge_queue import WHOLE_BRANCH
from gitmission.rules.secrets import HIDDEN


@dataclass(frozen=True)
class Landing:
    result: AgentResult
    commit: str | None
    """None when it changes nothing."""


@dataclass(frozen=True)
class Setback:
    """Why work did not land."""

    problem: str
    ran: list[Ran] = field(default_factory=list)
    raced_on: list[str] = field(default_factory=list)
    """The files, or the commands, on which another feature got there first."""
    broke: list[str] = field(default_factory=list)
    """Commands of other features that it makes fail."""


def objection(result: AgentResult, feature: Feature) -> str | None:
    """Why this work is not worth checking, if it is not."""
    handoff, work = result.handoff, result.work
    if handoff is None or work is None:
        return result.problem
    if handoff.outcome == "failure":
        return f"the agent reported failure: {handoff.summary}"
    if work.markers:
        return f"conflict markers are left in {listing(work.markers)}"
    if work.redacted:
        return (
            f"the value of a secret was written into {listing(work.redacted)}, and is replaced "
            f"there by {HIDDEN}; have the code read it from the environment instead"
        )
    if not work.changes and not handoff.no_change and not feature.merges:
        if held := work.left_out + work.stranded:
            return f"no secret file or change inside a submodule can land: {listing(held)}"
        return "it reported success, but changed nothing and gave no `no_change` reason"
    return None


def rivals(branch: Branch, bases: set[str]) -> list[str]:
    """The features that landed since the earliest of these commits."""
    landed = list(branch.own)
    since = min(landed.index(base) + 1 if base in branch.own else 0 for base in bases)
    return [name for commit in landed[since:] if (name := branch.own[commit])]


def blame(mission: Mission, feature: Feature | None, checked: CheckResult) -> Setback:
    """For a feature on which the last of the commands failed."""
    failed = checked.ran[-1]
    if checked.fault:
        return Setback(f"set-up failed: {failure_of(failed)}", checked.ran)
    own = [*mission.head.checks, *(feature.verify if feature else [])]
    broke = [] if failed.command in own else [failed.command]
    if not (broke or checked.passes_alone):
        return Setback(failure_of(failed), checked.ran)
    problem = f"{failure_of(failed)} once merged with work that landed first"
    return Setback(problem, checked.ran, [f"`{failed.command}`"], broke)


def commands_for(
    mission: Mission, batch: list[Feature], rivals: list[str]
) -> tuple[list[str], ...]:
    """What must pass for this batch to land, and which deferred checks are only tried.

    `rivals` landed while the batch was being built, so it has never met their `verify`.
    """
    own = [command for feature in batch for command in feature.verify + feature.also_verify]
    theirs = [
        c for name in rivals if name in mission.features for c in mission.features[name].verify
    ]
    deferred = mission.tip.deferred if mission.tip else []
    commands = list(dict.fromkeys([*own, *mission.head.checks, *theirs]))
    return commands, [command for command in deferred if command not in own]


def send_back(
    mission: Mission, result: AgentResult, setback: Setback, settings: Settings, at: str
) -> Event:
    """A race is free once for each file or command. All the loser's files are then reserved.

    The same race lost again costs an attempt, and reserves the whole branch: so nothing starves.
    """
    draft = Draft(mission, at)
    feature = mission.features[result.feature]
    verdict: Result = "raced" if set(setback.raced_on) - set(feature.contested) else "failed"
    again = [WHOLE_BRANCH] if setback.raced_on and verdict == "failed" else []
    own = result.work.changes if setback.raced_on and result.work else {}
    feature = feature.but(
        contested=sorted({*feature.contested, *setback.raced_on, *own, *again}),
        also_verify=sorted({*feature.also_verify, *setback.broke}),
    )
    feature = close_attempt(draft, feature, result, verdict, settings, setback.problem, setback.ran)
    _raise_said(draft, feature, result, settings)
    what = "failed" if feature.status == "failed" else "sent back"
    return draft.event(f"{feature.id} {what}: {one_line(setback.problem, 100)}")


def land(mission: Mission, batch: list[Landing], tip: Tip, settings: Settings, at: str) -> Event:
    """`tip` is where the branch moves to, with every command that ran on it."""
    draft = Draft(mission, at)
    names = [landing.result.feature for landing in batch]
    for landing in batch:
        _land_one(draft, landing, tip.ran, settings)
    raise_flaky(draft, draft.mission.features[names[0]], tip.ran)
    checks = [ran for ran in tip.ran if ran.command in mission.head.checks]
    for command in (ran.command for ran in checks if ran.passed):
        draft.settle("check", command)
    draft.put(tip.but(ran=checks, deferred=[ran.command for ran in checks if not ran.passed]))
    return draft.event(f"land {listing(names)}")


def _land_one(draft: Draft, landing: Landing, ran: list[Ran], settings: Settings) -> None:
    result, handoff, work = landing.result, landing.result.handoff, landing.result.work
    assert handoff and work
    feature = draft.mission.features[result.feature]
    own = {*feature.verify, *draft.mission.head.checks}
    feature = feature.but(
        status="done",
        summary=handoff.summary,
        commits=[*feature.commits, *filter(None, [landing.commit])],
        contested=[],
        taken_by=None,
    )
    ran = [one for one in ran if one.command in own]
    feature = close_attempt(draft, feature, result, "landed", settings, ran=ran)
    _raise_said(draft, feature, result, settings)
    draft.put(*(i.but(status="fixed") for i in draft.mission.open_items() if i.fix == feature.id))
    if landing.commit is None:
        reason = handoff.no_change or "the branch already had the same changes"
        description = f"{feature.id} changed nothing: {reason}"
        draft.add_item(feature, kind="no_change", severity="non_blocking", description=description)
    for what, paths in files.needing_a_look(work.changes, settings.protect).items():
        draft.add_item(
            feature,
            kind="protected",
            severity="non_blocking",
            description=f"{feature.id} {what}: {listing(paths)}",
            detail="\n".join(paths),
        )


def _raise_said(draft: Draft, feature: Feature, result: AgentResult, settings: Settings) -> None:
    if result.handoff is None:
        return
    # What stood in the way of a failed attempt is put to the next one.
    retried = feature.id if result.handoff.outcome == "failure" else None
    blocking = raise_said(draft, feature, result.handoff, retried)
    round_ = feature.round + 1 if feature.kind == "fix" else feature.round
    draft.fix_within_limit(blocking, round_, settings.limits.rounds)
