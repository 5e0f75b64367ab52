"""`take` and `handoff`: a person builds a feature, through the same checks as an agent."""

import contextlib
import time
from pathlib import Path
from typing import TypedDict

from gitmission.engine import recovery
from gitmission.engine.desk import Desk
from gitmission.errors import Refused
from gitmission.local import runs
from gitmission.local.inbox import Delivery, Inbox
from gitmission.model.handoff import Handoff
from gitmission.model.job import AgentResult
from gitmission.model.mission import Mission
from gitmission.model.names import mission_branch, new_id, now
from gitmission.model.record import Account
from gitmission.model.status import Status
from gitmission.ops import find, runner
from gitmission.ops.project import Project
from gitmission.ops.run import RunOptions, prepare, run
from gitmission.ops.status import status
from gitmission.rules import attempts, by_hand, mishaps


class Taken(TypedDict):
    mission: str
    feature: str
    path: str
    branch: str


def take(project: Project, feature: str) -> Taken:
    """Stop any agent on the feature, and give a worktree that holds its work so far."""
    writer = project.writer
    (mission, found) = find.feature(project, feature)
    by = project.signature()
    name = found.id
    mission = writer.update(mission.id, lambda m: by_hand.take(m, name, by))
    desk = Desk(Project(project.checkout).repo, mission.id, name)
    if not desk.in_use:
        runner.wait(project, mission.id, lambda live: name in live["features"])
        runner.clear_up(project, mission.id)
        desk.open(mission, tip_of(project, mission), project.settings, project.note)
    return Taken(mission=mission.id, feature=name, path=str(desk.path), branch=desk.branch)


def tip_of(project: Project, mission: Mission) -> str:
    tip = project.repo.branch_tip(mission_branch(mission.id))
    return tip or recovery.ready_branch(project.writer, mission, project.note).tip


def handoff(project: Project, feature: str, said: Handoff, file: Path | None = None) -> Status:
    """Commit what is in the taken worktree, and land it if it passes. Refused if it does not.

    `file` is where the handoff was read from. It does not land.
    """
    mission, found = find.feature(project, feature)
    by_hand.require_may_hand_in(prepare(project, mission.id, RunOptions(jobs=0)), found)
    full = f"{mission.id}/{found.id}"
    desk = Desk(project.repo, mission.id, found.id)
    if not desk.in_use:
        raise Refused(
            f"This clone has no worktree for {found.id}.", f"Try: git mission take {full}"
        )
    if file:
        desk.leave_out(file)
    base, work = desk.collect(tip_of(project, mission))
    result = AgentResult(
        task=new_id("p"),
        agent=project.agent or "person",
        feature=found.id,
        base=base,
        started=now(),
        ended=now(),
        work=work,
        worktree=str(desk.path),
        handoff=said,
    )
    for line in mishaps.notes(result, desk.kept):
        project.note(line)
    if (account := hand_in(project, mission, result)).result != "landed":
        raced = bool(project.record.load(mission.id).features[found.id].contested)
        output = "".join(f"\n{ran.output}" for ran in account.ran[-1:] if ran.output)
        merge = f"run `git merge {mission_branch(mission.id)}` and " if raced else ""
        raise Refused(
            f"{found.id} did not land: {account.problem}{output}",
            f"In {desk.path}, {merge}put it right, then repeat: git mission handoff {full}",
        )
    desk.close()
    return status(project, mission.id)


def hand_in(project: Project, mission: Mission, result: AgentResult) -> Account:
    """Put a taken feature's work through the checks, and say what came of it."""
    asked = attempts.asked(mission, mission.features[result.feature])
    _deliver(project, mission.id, Delivery(result=result, asked=asked))
    project.record.load(mission.id)
    if accounts := project.record.accounts(mission.id, [(result.feature, result.task)]):
        return accounts[0]
    raise Refused(
        f"{result.feature} is still waiting to land.", f"Go on: git mission run {mission.id}"
    )


def _deliver(project: Project, name: str, delivery: Delivery) -> None:
    """A runner that is alive lands it. Failing that, we do."""
    inbox = Inbox(project.repo.local, name)
    task = delivery.result.task
    inbox.put(delivery)
    runs.ring(project.repo.local)
    if runner.live(project, name):
        project.note(f"handed to the runner; follow it with: git mission status {name} --watch")
    while inbox.holds(task):
        if not runs.lock(project.repo.local, name).held():
            with contextlib.suppress(runner.AlreadyRunning):
                run(
                    Project(project.checkout, project.agent, project.note), name, RunOptions(jobs=0)
                )
                return
        time.sleep(runner.POLL)
