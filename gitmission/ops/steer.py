"""A person's decisions. Each is one event, which a running mission takes up at once."""

from functools import partial

from gitmission.errors import BadInput, Refused
from gitmission.git import branch as branches
from gitmission.model.mission import Event, Mission
from gitmission.model.names import now
from gitmission.model.record import Feature
from gitmission.model.status import Status
from gitmission.ops import find, runner
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import steering


def dismiss(project: Project, items: list[str], reason: str) -> Status:
    """End items without a fix. The record keeps who did, and why."""
    if not reason.strip():
        raise BadInput("A dismissal needs a reason.", "Give one with --reason TEXT.")
    name, ids = _of_one_mission(project, items)
    by = project.signature(reason.strip())
    project.writer.update(name, partial(steering.dismiss, names=ids, by=by))
    return status(project, name)


def fix(project: Project, items: list[str]) -> Status:
    """Add a feature that settles these items when it lands."""
    name, ids = _of_one_mission(project, items)

    def decide(mission: Mission) -> Event:
        base = project.repo.branch_tip(mission.head.base) or mission.head.start
        return steering.fix(mission, ids, base, now())

    project.writer.update(name, decide)
    return status(project, name)


def _of_one_mission(project: Project, items: list[str]) -> tuple[str, list[str]]:
    grouped = find.items(project, items)
    if len(grouped) != 1:
        raise BadInput("Name one or more items of one mission.", "See them with: git mission items")
    return grouped.popitem()


def retry(project: Project, feature: str, note: str = "") -> Status:
    """Give a feature a fresh allowance of attempts, and its agent the note."""
    mission, found = find.feature(project, feature)
    _give_back(project, mission, found)
    project.writer.update(
        mission.id,
        lambda m: steering.retry(m, branches.read(project.repo, m), found.id, note.strip(), now()),
    )
    return status(project, mission.id)


def _give_back(project: Project, mission: Mission, feature: Feature) -> None:
    """What a person had built of it goes on its branch, for whoever comes next."""
    if feature.taken_by:
        from gitmission.engine.desk import Desk

        Desk(project.writer.repo, mission.id, feature.id).close()


def cancel(project: Project, target: str, reason: str = "") -> Status:
    """Give up a mission, or one feature. Its work stays on its branch."""
    mission, found = find.target(project, target)
    if project.agent and not steering.agent_may_cancel(mission):
        name = f"{mission.id}/{found.id}" if found else mission.id
        raise Refused(
            f"Only a person can cancel {name}.", f"Ask the user to run: git mission cancel {name}"
        )
    if found is None:
        project.writer.update(mission.id, lambda m: steering.set_state(m, "cancelled", reason))
        runner.clear_up(project, mission.id)
        return status(project, mission.id)
    by = project.signature(reason)
    _give_back(project, mission, found)
    project.writer.update(
        mission.id,
        lambda m: steering.cancel_feature(m, branches.read(project.repo, m), found.id, by),
    )
    return status(project, mission.id)
