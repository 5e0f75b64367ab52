"""List, read, wait for and stop tasks: a mission's runs, their attempts, and single jobs."""

import math
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import get_args

from gitmission.errors import BadInput
from gitmission.local import logs as log_files
from gitmission.local import unseen
from gitmission.model.names import task_branch
from gitmission.model.task import INTERRUPTED, Task, TaskStatus
from gitmission.model.text import listing
from gitmission.ops import runner
from gitmission.ops.project import Project

POLL = 0.1


def list_tasks(
    project: Project, status: str | None = None, agent: str | None = None, since: str | None = None
) -> list[Task]:
    """Oldest first. `agent` is part of the agent's name or the task's; `since`, a date or `1h`."""
    if status and status not in get_args(TaskStatus):
        raise BadInput(f"No task is {status!r}.", f"Use one of: {', '.join(get_args(TaskStatus))}")
    earliest = _stamp(since) if since else ""
    part = (agent or "").casefold()
    return [
        task
        for task in project.tasks.current().values()
        if task["started"] >= earliest
        and (not status or task["status"] == status)
        and (part in task["agent"].casefold() or part in task.get("name", "").casefold())
    ]


def _stamp(since: str) -> str:
    """As tasks are stamped. A date with no zone is in local time."""
    try:
        try:
            moment = datetime.fromisoformat(since)
        except ValueError:
            import pytimeparse2

            moment = datetime.now(UTC) - timedelta(seconds=abs(pytimeparse2.parse(since)))
        return moment.astimezone(UTC).isoformat(timespec="milliseconds").removesuffix("+00:00")
    except (TypeError, ValueError, OverflowError):
        raise BadInput(
            f"{since!r} is neither a date nor a duration.",
            "Write it like 2027-01-04, 2027-01-04T09:00Z, 30m, 1h or 7d.",
        ) from None


def _find(project: Project, name: str) -> Task:
    """By its id, or by as much of the start of it as names one task."""
    start = name if name.startswith("t-") else f"t-{name}"
    found = project.tasks.current(start) if name else {}
    matches = [task for task in found if task.startswith(start)]
    if len(matches) == 1:
        return found[matches[0]]
    problem = f"{name} could be {listing(matches)}." if matches else f"There is no task {name!r}."
    raise BadInput(problem, "See them all with: git mission task list")


def show(project: Project, task: str) -> Task:
    """With `result`, the last words of a single job's agent. A task that has ended is now seen."""
    found = _find(project, task)
    tasks = project.tasks
    name = found["task_id"]
    if found["status"] != "running":
        unseen.remove(project.repo.local, name)
    if tasks.answer(name).exists():
        found["result"] = tasks.answer(name).read_text("utf-8", "replace")
    return found


def unseen_results(project: Project) -> list[Task]:
    """The tasks that ended, or died, with nobody watching. Each is returned once."""
    local = project.repo.local
    over = [name for name in unseen.tasks(local) if not project.tasks.alive(name).held()]
    if not (ours := {name for name in over if unseen.remove(local, name)}):
        return []
    return [task for name, task in project.tasks.current().items() if name in ours]


def wait(project: Project, task: str, timeout: float | None = None) -> Task:
    """Return when the task has ended, or still `running` after `timeout` seconds."""
    found = _find(project, task)
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    running = project.tasks.watcher(found)
    while running() and time.monotonic() < deadline:
        time.sleep(POLL)
    return show(project, found["task_id"])


def kill(project: Project, task: str) -> Task:
    """Stop a task and keep its work. A run is paused, and an attempt's feature awaits `retry`.

    The task's own supervisor is asked to do it, so no process id is ever signalled.
    """
    from gitmission.ops.caller import refuse_mission_agents

    refuse_mission_agents(project.repo)
    found = _find(project, task)
    tasks = project.tasks
    name = found["task_id"]
    if found["status"] == "running":
        (tasks.folder(name) / tasks.stop_file(name).name).touch()
        found = wait(project, name)
        if "feature" in found:  # until the record has it too
            runner.wait(project, found["mission"], lambda live: name in str(live["features"]))
    elif found.get("summary") != INTERRUPTED:
        project.note(f"{name} had already ended")
    if found.get("summary") == INTERRUPTED:
        _clear_up(project, found)
    return show(project, name)


def _clear_up(project: Project, task: Task) -> None:
    """Do what its supervisor would have done, had it not died."""
    if "mission" in task:
        runner.clear_up(project, task["mission"])
        return
    from gitmission.engine import recovery, single_task

    name = task["task_id"]
    recovery.evict(project.repo, task_branch(name))
    single_task.name_branch(project.repo, name, task.get("base", ""))
    project.tasks.finish(name, "killed", summary="stopped after its supervisor died")


def logs(
    project: Project, task: str, tail: int | None = None, follow: bool = False
) -> Iterator[str]:
    """The task's events, each a line of JSON. With `follow`, until the task has ended."""
    found = _find(project, task)
    tasks = project.tasks
    growing = tasks.watcher(found) if follow else lambda: False
    lines = log_files.lines(tasks.log(found["task_id"]), tail, growing)
    return (line[:-1].decode(errors="replace") for line in lines)
