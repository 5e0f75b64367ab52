"""`revert`: undo a landed feature."""

import contextlib
from typing import TypedDict

from gitmission.errors import Refused
from gitmission.git import branch as branches
from gitmission.git import commits, history, undo
from gitmission.git.commits import Move
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.names import mission_ref
from gitmission.model.status import Status
from gitmission.model.text import listing
from gitmission.ops import find, runner
from gitmission.ops.project import Project
from gitmission.ops.run import RunOptions, prepare, run
from gitmission.ops.status import status
from gitmission.rules import by_hand, schedule


class Reverted(TypedDict):
    feature: str
    commit: str | None
    """None when the feature had changed nothing."""
    dependants: list[str]
    status: Status


def revert(project: Project, feature: str, reason: str = "") -> Reverted:
    """Add a commit that undoes the feature, and run the checks on it. The gate shuts."""
    writer = project.writer
    (mission, found) = find.feature(project, feature)
    prepare(project, mission.id, RunOptions(jobs=0))
    if (branch := branches.read(project.repo, mission)) is None:
        raise Refused(
            "The mission's branch is missing.", f"Restore it: git mission run {mission.id}"
        )
    landed = by_hand.to_undo(mission, branch, found.id)
    commit = _undoing(project, mission, branch, found.id, landed) if landed else None

    def decide(current: Mission) -> Event:
        by_hand.to_undo(current, branch, found.id)
        return by_hand.revert(current, found.id, project.signature(reason.strip()))

    ref = mission_ref(mission.id)
    writer.update(mission.id, decide, [Move(ref, commit, branch.tip)] if commit else [])
    with contextlib.suppress(runner.AlreadyRunning):  # that runner checks the new tip
        run(project, mission.id, RunOptions(jobs=0))
    return Reverted(
        feature=found.id,
        commit=commit,
        dependants=schedule.dependants(mission, found.id),
        status=status(project, mission.id),
    )


def _undoing(
    project: Project, mission: Mission, branch: Branch, name: str, landed: list[str]
) -> str:
    repo = project.repo
    merged = undo.reverted(repo, branch.tree, landed)
    if merged.conflicts:
        since = history.changing(repo, landed[0], branch.tip, merged.conflicts)
        owners = (mission.features.get(branch.own.get(commit) or "") for commit in since)
        later = [f.id for f in owners if f and f.id != name and f.holds_commits and not f.merges]
        raise Refused(
            f"{name} cannot be undone by itself: {listing(later) or 'a later commit'} changed "
            f"the same lines of {listing(merged.conflicts)}. Nothing was changed.",
            f"Revert that first: git mission revert {mission.id}/{later[0]}"
            if later
            else f"Add a feature that undoes it: git mission edit {mission.id}",
        )
    body = "".join(f"This reverts commit {commit}.\n" for commit in reversed(landed))
    message = f"Revert {name}\n\n{body}\nMission: {mission.id}\nMission-Revert: {name}\n"
    return commits.commit(repo, merged.tree, [branch.tip], message, shared=True)
