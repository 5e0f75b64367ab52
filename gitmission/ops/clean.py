"""`clean`: free the disk and the branch list, and lose nothing."""

from typing import TypedDict

from gitmission.errors import MissionError
from gitmission.git import pool, shelf
from gitmission.model.names import mission_branch, work_branch
from gitmission.ops import find
from gitmission.ops.project import Project


class Cleaned(TypedDict):
    worktrees: list[str]
    branches: list[str]
    kept_under: str
    left: list[str]
    """Why something could not be removed."""


def clean(project: Project) -> Cleaned:
    """Remove idle worktrees, and put away the branches of merged and cancelled missions."""
    record = project.writer
    done = Cleaned(worktrees=[], branches=[], kept_under=shelf.KEPT, left=[])
    for slot in pool.idle_slots(project.repo):
        try:
            if slot.remove():
                done["worktrees"].append(str(slot.path))
        except MissionError as error:
            done["left"].append(error.message)
    states = {summary["id"]: summary["state"] for summary in find.summaries(project)}
    with record.lock():
        shelf.put_away(project.repo, _finished(project, states, done), "clean")
    return done


def _finished(project: Project, states: dict[str, str], done: Cleaned) -> dict[str, str]:
    """A cancelled mission keeps `mission/<id>`: its work is nowhere else in plain sight."""
    tips = {}
    ours = [f"refs/heads/{mission_branch('')}", f"refs/heads/{work_branch('', '').rstrip('/')}/"]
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
