"""`status` and `list`: the record's answer, with what this machine knows laid over it."""

import time
from typing import TYPE_CHECKING

from gitmission.local import runs
from gitmission.model.status import RunRow, Status
from gitmission.model.task import INTERRUPTED
from gitmission.ops import hooks
from gitmission.ops.answers import remembered
from gitmission.ops.project import Project

if TYPE_CHECKING:
    from gitmission.git.record import Summary

REFRESH = 5.0
"""Seconds between a watcher's looks at the refs, which plain git can move."""


def status(project: Project, mission: str | None = None) -> Status:
    """Where a mission stands, what blocks it, and the command that comes next."""
    shown = _with_runner(project, _recorded(project, mission))
    if shown["state"] != "merged" and (gate := hooks.health(project))["problem"]:
        shown["warnings"] = [*shown["warnings"], f"{gate['problem']} To fix it: {gate['cure']}"]
    return shown


def missions(project: Project) -> "list[Summary]":
    """Every mission, oldest first."""

    def answer() -> "list[Summary]":
        from gitmission.ops import find

        every = find.summaries(project)
        for summary in every:
            if summary["state"] == "complete":
                summary["state"] = _recorded(project, summary["id"])["state"]
        return every

    every = remembered(project, "list", answer)
    for summary in every:
        if (
            summary["state"] == "running"
            and not runs.lock(project.repo.local, summary["id"]).held()
        ):
            summary["state"] = "paused"
    return every


class Watcher:
    """Gives the status again and again, and runs git only when something may have changed."""

    def __init__(self, project: Project, mission: str | None) -> None:
        self._project = project
        self._bell = runs.bell(project.repo.local)
        self._read = time.monotonic()
        self._last = _recorded(project, mission)

    def __call__(self) -> Status:
        bell = runs.bell(self._project.repo.local)
        moment = time.monotonic()
        if bell != self._bell or moment - self._read > REFRESH:
            self._bell, self._read = bell, moment
            self._last = _recorded(self._project, self._last["id"])
        return _with_runner(self._project, self._last)


def _recorded(project: Project, name: str | None) -> Status:
    def answer() -> Status:
        from gitmission.git import branch
        from gitmission.ops import find
        from gitmission.rules.status import describe

        mission = find.mission(project, name)
        merged = mission.head.state == "merged"
        return describe(mission, None if merged else branch.read(project.repo, mission))

    def same(found: Status) -> list[str]:
        """A command that changes the only mission leaves the answer to a bare `status`."""
        from gitmission.ops import find

        return ["status "] if find.meant(project.record.summaries()) == [found["id"]] else []

    return remembered(project, f"status {name or ''}", answer, same)


def _with_runner(project: Project, recorded: Status) -> Status:
    """Only a runner that is alive makes anything `running`."""
    local = project.repo.local
    name = recorded["id"]
    shown = recorded.copy()
    live = runs.last_published(local, name)
    alive = runs.lock(local, name).held()
    if shown["state"] == "running" and not alive:
        shown["state"] = "paused"
        shown["reason"] = INTERRUPTED if live else "no runner on this machine"
    if live and alive:
        if live.get("starting") and shown["state"] in ("planned", "paused", "blocked"):
            shown["state"], shown["reason"] = "running", ""
        shown["run"] = RunRow(task=live["task"], pid=live["pid"], doing=live["doing"])
        shown["next"] = shown["next"] and f"git mission status {name} --watch"
    if live and live["features"]:
        shown["features"] = rows = list(shown["features"])
        for index, row in enumerate(rows):
            if row["status"] == "pending" and (activity := live["features"].get(row["id"])):
                rows[index] = row = row.copy()
                if alive:
                    row["status"], row["activity"] = "running", activity
                else:
                    row["interrupted"], row["note"] = True, "its work so far is kept"
    return shown
