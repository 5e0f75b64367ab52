"""`edit`: change a mission's plan, also while it runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import TypedDict

from gitmission.errors import Refused
from gitmission.git import history, shelf
from gitmission.local import marks
from gitmission.model.mission import Event, Mission
from gitmission.model.names import work_ref
from gitmission.model.plan import Plan
from gitmission.model.status import Status
from gitmission.model.text import listing
from gitmission.ops import find
from gitmission.ops.create import recordable, require_no_secret
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import editing, stale_plan, steering
from gitmission.rules import plan as plans


class Edited(TypedDict):
    changes: list[str]
    status: Status


def current_plan(project: Project, mission: str | None = None) -> Plan:
    """The plan as it stands, to change and give to `edit`."""
    found = find.mission(project, mission)
    steering.require_unfinished(found)
    return editing.plan_of(found)


def edit(
    project: Project,
    plan: Plan,
    mission: str | None = None,
    dry_run: bool = False,
    since: Plan | None = None,
    source: Path | None = None,
    overwrite: bool = False,
) -> Edited:
    """Make `plan` the mission's. With `since`, only if that is still the plan that it replaces.

    Without, it may be an old copy. So it undoes no edit, unless that was made from the same file,
    `source`, or with `overwrite`.
    """
    plan = recordable(project, plan)
    writer = project.writer
    before = find.mission(project, mission or plan.id)
    by = project.signature()
    changes = list[str]()
    tip_of = project.repo.branch_tip
    renamed = bool(plan.base and tip_of(plan.base) and not tip_of(before.head.base))
    file = str(source.resolve()) if source else None

    def decide(current: Mission) -> Event | None:
        if since and editing.plan_of(current) != since:
            raise Refused(
                f"The plan of {current.id} was changed while you edited it.",
                f"Start from the new one: git mission edit {current.id}",
            )
        event, changes[:] = editing.edit(current, plan, project.settings, by, renamed)
        if event is None:
            return None
        after = current.after(event.documents, list(event.files))
        if not (since or overwrite):
            _require_fresh(project, current, after, file)
        # What another clone brought in is not approved merely by being left in.
        new = sorted(set(plans.commands_of(after)) - set(plans.commands_of(current)))
        require_no_secret(project, new)
        if dry_run:
            return None
        marks.approved(project.repo.local, current.id).add(new)
        _put_away_landed_work(project, current, after)
        return event

    edited = writer.update(before.id, decide)
    if file and not dry_run:
        marks.plan_files(project.repo.local, before.id).add([_as_in(file, editing.plan_of(edited))])
    return Edited(changes=changes, status=status(project, before.id))


def _as_in(file: str | None, plan: Plan) -> object:
    return file, plan.model_dump_json()


def _require_fresh(project: Project, current: Mission, after: Mission, file: str | None) -> None:
    now = editing.plan_of(current)
    seen = marks.plan_files(project.repo.local, current.id)

    def unseen() -> Iterator[Plan]:
        """The plan before each edit, back to the last one that this file held."""
        plan = now
        tip = project.record.tip() or ""
        for event in reversed(history.events(project.repo, tip, current.id)):
            if event["event"].startswith(("edit", "triage")):
                if _as_in(file, plan) in seen:
                    return
                before = project.repo.commit_of(f"{event['commit']}^")
                yield (plan := editing.plan_of(project.record.load(current.id, before)))

    if lost := stale_plan.undone(editing.plan_of(after), now, unseen()):
        raise Refused(
            f"This plan would undo an earlier edit of {listing(lost)}. Nothing was changed.",
            f"Start from the present plan: git mission edit {current.id}\n"
            "If that edit is to be undone, add --overwrite.",
        )


def _put_away_landed_work(project: Project, mission: Mission, after: Mission) -> None:
    """A feature that is built again starts from the tip, with which its old branch would clash."""
    repo, features = project.repo, after.features
    landed = [f.id for f in mission.features.values() if f.status == "done"]
    again = [name for name in landed if features[name].status != "done"]
    refs = [work_ref(mission.id, name) for name in again]
    if refs:
        tips = {name: ref.commit for name, ref in repo.refs(*refs).items()}
        shelf.put_away(repo, tips, "its work has landed")
