"""Put right what an earlier run left when it was killed, before a new one starts."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial

from gitmission.errors import Refused
from gitmission.git import branch as branches
from gitmission.git import commits, pool, stale_locks
from gitmission.git.commits import Move
from gitmission.git.repo import Repo
from gitmission.git.writer import Writer
from gitmission.local import unseen
from gitmission.local.inbox import Inbox
from gitmission.local.tasks import Tasks
from gitmission.model.job import AgentResult
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.names import mission_branch, mission_ref, now, work_branch, work_ref
from gitmission.model.record import Usage
from gitmission.model.settings import Settings
from gitmission.model.task import INTERRUPTED, Task
from gitmission.model.text import listing
from gitmission.rules import attempts, triage


def clear_up(
    record: Writer, name: str, settings: Settings, note: Callable[[str], None], but: str = ""
) -> Mission:
    """End the orphans, keep their work, and record their attempts as free.

    Needs the run lock, so any run of this mission `but` the caller's own is over.
    """
    repo = record.repo
    tasks = Tasks(record.repo.local)
    with record.lock():
        stale_locks.unlock(repo, record.ref, mission_ref(name))
    evict(repo, work_branch(name, "*"))
    mission = record.load(name)
    stale_locks.unlock(repo, *(work_ref(name, feature) for feature in mission.features))
    ours = [task for task in tasks.stored().values() if task.get("mission") == name]
    cut_short = {
        task["task_id"]: task
        for task in ours
        if task["role"] == "run" and task["status"] in ("running", "error")
        if task["task_id"] != but
    }
    known = {a.task for feature in mission.features.values() for a in feature.attempts}
    known |= {delivery.result.task for delivery in Inbox(repo.local, name).waiting()}
    for task in ours:
        if task["owner"] in cut_short and "feature" in task and task["task_id"] not in known:
            mission = record.update(name, partial(_interrupted, task, settings))
        elif (
            task["role"] == "planner" and "usage" in task and task["task_id"] not in mission.triages
        ):
            mission = record.update(name, partial(triage.cut_short, task, now()))
    for task in reversed(ours):  # a run comes last, after its attempts
        if task["owner"] in cut_short and task["status"] == "running":
            tasks.finish(task["task_id"], "error", summary=INTERRUPTED)
            if task["role"] == "run":
                unseen.remove(repo.local, task["task_id"])
                note("the last run was interrupted; its agents are ended and their work is kept")
    return mission


def evict(repo: Repo, branches: str) -> None:
    """Clear the worktrees whose supervisor died: those on these branches, and those on none."""
    for slot in pool.idle_slots(repo):
        tenancy = slot.tenancy()
        if tenancy and (not tenancy.branch or fnmatchcase(tenancy.branch, branches)):
            slot.evict()
            Tasks(repo.local).update(tenancy.task, worktree=str(slot.path))


def _interrupted(task: Task, settings: Settings, mission: Mission) -> Event | None:
    result = AgentResult(
        task=task["task_id"],
        agent=task["agent"],
        feature=task["feature"],
        base="",
        started=task["started"],
        ended=task.get("ended", now()),
        session=task.get("session"),
        strayed=task.get("strayed", []),
        usage=Usage.model_validate(task["usage"]) if "usage" in task else None,
    )
    return attempts.interrupt(mission, result, INTERRUPTED, settings, now())


def ready_branch(record: Writer, mission: Mission, note: Callable[[str], None]) -> Branch:
    """The mission's branch, brought to where it should be if that loses nothing."""
    repo = record.repo
    ref = mission_ref(mission.id)
    with record.lock():
        branch = branches.read(repo, mission)
        target = _where_it_belongs(record, mission, branch)
        if branch and target == branch.tip:
            return branch
        move = Move(ref, target, branch.tip if branch else None)
        record.writable_tip([move])
        commits.move(repo, [move], "bring the branch up to date")
    if branch and branch.lost:
        note(f"put {listing(sorted(branch.lost))} back on the branch; `revert` undoes a feature")
    moved = branches.read(repo, mission)
    assert moved
    return moved


def _where_it_belongs(record: Writer, mission: Mission, branch: Branch | None) -> str:
    repo = record.repo
    recorded = mission.tip.commit if mission.tip else mission.head.start
    if (branch is None or branch.lost) and not repo.commit_of(recorded):
        raise Refused(
            f"This clone lacks commits that have landed on {mission_branch(mission.id)}.",
            "Fetch them with: git mission sync",
        )
    if branch is None or (branch.lost and repo.is_ancestor(branch.tip, recorded)):
        return recorded
    untouched = not branch.own and not any(f.commits for f in mission.features.values())
    base = repo.branch_tip(mission.head.base) if untouched else None
    return base if base and repo.is_ancestor(branch.tip, base) else branch.tip
