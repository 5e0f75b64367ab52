"""The tools for tasks. Their docstrings are what the calling agent reads."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from gitmission.model.task import Task, TaskStatus
from gitmission.model.text import clip
from gitmission.ops import delegate, tasks
from gitmission.ops.project import Project

LONGEST_WAIT = 50
"""Seconds. Hosts give up on a call after a minute."""
MOST_TEXT = 30_000
_BRIEF = "task_id role name agent status started mission feature state summary branch next"

Result = Mapping[str, Any]
Wait = Annotated[
    float, Field(ge=0, description=f"First wait this long for it to end, {LONGEST_WAIT} at most.")
]


def brief(task: Task) -> Result:
    return {key: value for key, value in task.items() if key in _BRIEF.split()}


def task_bg(
    project: Project,
    prompt: Annotated[str, Field(description="The whole job. Its agent sees nothing else.")],
    agent: Annotated[str | None, Field(description="Left out: the project's default.")] = None,
    name: Annotated[str | None, Field(description="A label for task_list.")] = None,
) -> Result:
    """Run one agent job in the background. Returns a task id at once.

    It works in a worktree of its own, on a snapshot of the user's files as they are now. What it
    changes is kept on a branch, and never reaches the user's files by itself.
    """
    return delegate.start(project, prompt, agent, name)


def task_list(
    project: Project,
    status: TaskStatus | None = None,
    agent: Annotated[str | None, Field(description="Part of the agent's or task's name.")] = None,
    since: Annotated[str | None, Field(description="An ISO 8601 date, or 30m, 1h, 7d.")] = None,
    limit: Annotated[int, Field(ge=1, le=200)] = 30,
) -> Result:
    """The latest tasks, oldest first: background jobs, missions' runs and their attempts."""
    found = tasks.list_tasks(project, status, agent, since)
    return {"tasks": [brief(task) for task in found[-limit:]], "total": len(found)}


def task_show(project: Project, task_id: str, wait_seconds: Wait = 0) -> Result:
    """A task's status, and once it has ended its result and the branch with its changes."""
    found = tasks.wait(project, task_id, min(wait_seconds, LONGEST_WAIT))
    if "result" in found:
        found["result"] = clip(found["result"], MOST_TEXT)
    return found


def task_logs(
    project: Project, task_id: str, tail: Annotated[int, Field(ge=1, le=500)] = 40
) -> Result:
    """The last events of a task: what its agent did and said."""
    events = [json.loads(line) for line in tasks.logs(project, task_id, tail)]
    mask = project.unguarded_writer.mask.secrets
    room = MOST_TEXT // max(len(events), 1)
    for event in events:
        if "text" in event:
            event["text"] = clip(mask(event["text"]), room)
    return {"events": events}


def task_kill(project: Project, task_id: str) -> Result:
    """Stop a task and keep its work. A mission's run is paused."""
    return brief(tasks.kill(project, task_id))
