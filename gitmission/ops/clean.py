"""`clean`: free the disk and the branch list, and lose no work."""

from datetime import UTC, datetime, timedelta
from typing import TypedDict

from gitmission.engine.desk import Desk
from gitmission.errors import MissionError
from gitmission.git import pool, shelf
from gitmission.model.names import mission_branch, mission_ref, work_branch
from gitmission.ops import find
from gitmission.ops.project import Project

LOGS_KEPT = timedelta(days=30)
_WORK = f"refs/heads/{work_branch('', '').rstrip('/')}/"


class Cleaned(TypedDict):
    worktrees: list[str]
    branches: list[str]
    kept_under: str
    logs: int
    """How many tasks' logs had expired."""
    left: list[str]
    """Why something could not be removed."""


def clean(project: Project) -> Cleaned:
    """Remove idle worktrees and old logs, and put away the branches of finished missions."""
    record = project.writer
    logs = project.tasks.drop_logs((datetime.now(UTC) - LOGS_KEPT).isoformat())
    done = Cleaned(worktrees=[], branches=[], kept_under=shelf.KEPT, logs=logs, left=[])
    states = {summary["id"]: summary["state"] for summary in find.summaries(project)}
    _close_desks(project, states, done)
    for slot in pool.idle_slots(project.repo):
        if slot.path.exists():  # one with its dependencies installed can take a while
            project.note(f"removing {slot.path.name}")
        try:
            if slot.remove():
                done["worktrees"].append(str(slot.path))
        except MissionError as error:
            done["left"].append(error.message)
    with record.lock():
        shelf.put_away(project.repo, _finished(project, states, done), "clean")
    return done


def _close_desks(project: Project, states: dict[str, str], done: Cleaned) -> None:
    """What a person had taken of a mission that has ended goes on its branch."""
    for ref in project.repo.refs(_WORK):
        name, _, feature = ref.removeprefix(_WORK).partition("/")
        if states.get(name) in ("merged", "cancelled"):
            try:
                Desk(project.repo, name, feature).close()
            except MissionError as error:
                done["left"].append(error.message)


def _finished(project: Project, states: dict[str, str], done: Cleaned) -> dict[str, str]:
    """A cancelled mission keeps `mission/<id>`: its work is nowhere else in plain sight."""
    tips = {}
    ours = [mission_ref(""), _WORK]
    for ref, (tip, checked_out_in) in project.repo.refs(*ours).items():
        branch = ref.removeprefix("refs/heads/")
        name = branch.split("/")[1]
        ended = ("merged",) if branch == mission_branch(name) else ("merged", "cancelled")
        if states.get(name) not in ended:
            continue
        if checked_out_in:
            done["left"].append(f"{branch} is checked out in {checked_out_in}.")
            continue
        tips[ref] = tip
        done["branches"].append(branch)
    return tips
