"""Put right what an earlier run left when it was killed, before a new one starts."""

from collections.abc import Callable
from functools import partial

from gitmission.errors import Refused
from gitmission.git import branch as branches
from gitmission.git import commits, pool
from gitmission.git.commits import Move
from gitmission.git.writer import Writer
from gitmission.local import runs
from gitmission.local.inbox import Inbox
from gitmission.local.tasks import Tasks
from gitmission.model.job import AgentResult
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.names import mission_branch, now, work_branch
from gitmission.model.record import Usage
from gitmission.model.settings import Settings
from gitmission.model.task import Task
from gitmission.rules import attempts

INTERRUPTED = "interrupted: its runner died"


def clear_up(record: Writer, name: str, settings: Settings, note: Callable[[str], None]) -> Mission:
    """End the orphans, keep their work, and record their attempts as free. Needs the run lock."""
    repo, tasks = record.repo, Tasks(record.repo.local)
    for slot in pool.idle_slots(repo):
        tenancy = slot.tenancy()
        if tenancy and (not tenancy.branch or tenancy.branch.startswith(work_branch(name, ""))):
            slot.evict()
            tasks.update(tenancy.task, worktree=str(slot.path))
    mission = record.load(name)
    if not (last := runs.last_published(repo.local, name)):
        return mission
    note("the last run was interrupted; going on from where it stopped")
    known = {a.task for feature in mission.features.values() for a in feature.attempts}
    known |= {delivery.result.task for delivery in Inbox(repo.local, name).waiting()}
    for task in tasks.stored().values():
        if task["owner"] != last["task"]:
            continue
        if task["status"] == "running":
            tasks.finish(task["task_id"], "error", summary=INTERRUPTED)
        if "feature" in task and task["task_id"] not in known:
            mission = record.update(name, partial(_interrupted, task, settings))
    return mission


def _interrupted(task: Task, settings: Settings, mission: Mission) -> Event | None:
    result = AgentResult(
        task=task["task_id"],
        agent=task["agent"],
        feature=task["feature"],
        base="",
        started=task["started"],
        ended=task.get("ended", now()),
        session=task.get("session"),
        usage=Usage.model_validate(task["usage"]) if "usage" in task else None,
    )
    return attempts.interrupt(mission, result, INTERRUPTED, settings, now())


def ready_branch(record: Writer, mission: Mission) -> Branch:
    """The mission's branch, brought to where it should be if that loses nothing."""
    repo, ref = record.repo, f"refs/heads/{mission_branch(mission.id)}"
    with record.lock():
        branch = branches.read(repo, mission)
        target = _where_it_belongs(record, mission, branch)
        if branch and target == branch.tip:
            return branch
        move = Move(ref, target, branch.tip if branch else None)
        record.writable_tip([move])
        commits.move(repo, [move], "bring the branch up to date")
    moved = branches.read(repo, mission)
    assert moved
    return moved


def _where_it_belongs(record: Writer, mission: Mission, branch: Branch | None) -> str:
    repo, recorded = record.repo, mission.tip.commit if mission.tip else mission.head.start
    if branch is None:
        if repo.commit_of(recorded):
            return recorded
        raise Refused(
            f"This clone has neither {mission_branch(mission.id)} nor its commits.",
            "Fetch them with: git mission sync",
        )
    if branch.lost and repo.is_ancestor(branch.tip, recorded):
        return recorded
    untouched = not branch.own and not any(f.commits for f in mission.features.values())
    base = repo.branch_tip(mission.head.base) if untouched else None
    return base if base and repo.is_ancestor(branch.tip, base) else branch.tip
