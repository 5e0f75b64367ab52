"""`edit`: change a mission's plan, also while it runs."""

from typing import TypedDict

from gitmission.errors import Refused
from gitmission.git import commits
from gitmission.git.commits import Move
from gitmission.local import marks
from gitmission.model.mission import Event, Mission
from gitmission.model.names import work_branch
from gitmission.model.plan import Plan
from gitmission.model.status import Status
from gitmission.ops import find
from gitmission.ops.create import recordable, require_no_secret
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import editing
from gitmission.rules import plan as plans


class Edited(TypedDict):
    changes: list[str]
    status: Status


def current_plan(project: Project, mission: str | None = None, at: str | None = None) -> Plan:
    """The plan as it stands, or stood at a commit of the record, to change and give to `edit`."""
    return editing.plan_of(project.record.load(find.mission_id(project, mission), at))


def edit(
    project: Project,
    plan: Plan,
    mission: str | None = None,
    dry_run: bool = False,
    since: Plan | None = None,
) -> Edited:
    """Make `plan` the mission's. With `since`, only if that is still the plan that it replaces."""
    plan = recordable(plan)
    writer, before = project.writer, find.mission(project, mission or plan.id)
    plan = Plan.model_validate(plan.model_dump(context=writer.mask))  # as the record would hold it
    by, changes = project.signature(), list[str]()

    def decide(current: Mission) -> Event | None:
        if since and editing.plan_of(current) != since:
            raise Refused(
                f"The plan of {current.id} was changed while you edited it.",
                f"Start from the new one: git mission edit {current.id}",
            )
        event, changes[:] = editing.edit(current, plan, project.settings, by)
        if event is None:
            return None
        # What another clone brought in is not approved merely by being left in.
        new = sorted(_commands(current.after(event.documents)) - _commands(current))
        require_no_secret(project, new)
        if dry_run:
            return None
        marks.approved(project.repo.local, current.id).add(new)
        _forget_landed_work(project, current, event)
        return event

    writer.update(before.id, decide)
    return Edited(changes=changes, status=status(project, before.id))


def _commands(mission: Mission) -> set[str]:
    head = mission.head
    return set(plans.commands(head.checks, list(mission.features.values()), head.assertions))


def _forget_landed_work(project: Project, mission: Mission, event: Event) -> None:
    """A feature that is built again starts from the tip, with which its old branch would clash."""
    after = mission.after(event.documents).features
    again = [n for n, f in mission.features.items() if f.status == "done" != after[n].status]
    refs = [f"refs/heads/{work_branch(mission.id, name)}" for name in again]
    if refs and (found := project.repo.refs(*refs)):
        moves = [Move(name, None, ref.commit) for name, ref in found.items()]
        commits.move(project.repo, moves, "its work has landed")
