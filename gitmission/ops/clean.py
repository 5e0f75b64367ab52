"""`clean`: free the disk and the branch list, and lose nothing."""

from typing import TypedDict

from gitmission.errors import MissionError
from gitmission.git import commits, pool
from gitmission.git.commits import Move
from gitmission.git.repo import Ref
from gitmission.model.names import mission_branch, work_branch
from gitmission.ops import find
from gitmission.ops.project import Project

KEPT = "refs/mission-kept"
"""Where the branches of finished missions go: out of `git branch`, and never pushed."""


class Cleaned(TypedDict):
    worktrees: list[str]
    branches: list[str]
    kept_under: str
    left: list[str]
    """Why something could not be removed."""


def clean(project: Project) -> Cleaned:
    """Remove idle worktrees, and put away the branches of merged and cancelled missions."""
    record = project.writer
    done = Cleaned(worktrees=[], branches=[], kept_under=KEPT, left=[])
    for slot in pool.idle_slots(project.repo):
        try:
            if slot.remove():
                done["worktrees"].append(str(slot.path))
        except MissionError as error:
            done["left"].append(error.message)
    states = {summary["id"]: summary["state"] for summary in find.summaries(project)}
    with record.lock():
        if moves := _put_away(project, states, done):
            commits.move(project.repo, moves, "clean")
    return done


def _put_away(project: Project, states: dict[str, str], done: Cleaned) -> list[Move]:
    """A cancelled mission keeps `mission/<id>`: its work is nowhere else in plain sight."""
    repo, moves = project.repo, []
    kept = repo.refs(KEPT)
    ours = [f"refs/heads/{mission_branch('')}", f"refs/heads/{work_branch('', '').rstrip('/')}/"]
    for ref, (tip, checked_out_in) in repo.refs(*ours).items():
        branch = ref.removeprefix("refs/heads/")
        name = branch.split("/")[1]
        ended = ("merged",) if branch == mission_branch(name) else ("merged", "cancelled")
        if states.get(name) not in ended:
            continue
        if checked_out_in:
            done["left"].append(f"{branch} is checked out in {checked_out_in}.")
            continue
        moves += keeping(ref, tip, kept)
        done["branches"].append(branch)
    return moves


def keeping(ref: str, tip: str, kept: dict[str, Ref]) -> list[Move]:
    """The moves that put a branch away, beside those that are `kept` already."""
    target = f"{KEPT}/{ref.removeprefix('refs/heads/')}"
    if target in kept and kept[target].commit != tip:
        target += f"-{tip[:8]}"
    return [Move(ref, None, tip), *([] if target in kept else [Move(target, tip, None)])]
