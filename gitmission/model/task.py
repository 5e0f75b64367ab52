"""A task: one run, attempt or stand-alone agent job on this machine."""

from typing import Any, Literal, NotRequired, TypedDict

TaskStatus = Literal["running", "completed", "killed", "error"]
TASK = "GIT_MISSION_TASK"
"""Every process of a task inherits this variable, which is how they are found again."""
INTERRUPTED = "interrupted: its runner died"


class Started(TypedDict):
    task_id: str
    status: TaskStatus


class Task(TypedDict):
    """Plain data, so that listing ten thousand of them needs no model."""

    task_id: str
    role: str
    """`run` for a mission's runner; otherwise the agent's role."""
    status: TaskStatus
    agent: str
    started: str
    owner: str
    """The task whose process supervises this one: itself, or the run that started it."""
    pid: int
    """The supervising process. Shown to people; never signalled."""
    name: NotRequired[str]
    mission: NotRequired[str]
    feature: NotRequired[str]
    ended: NotRequired[str]
    summary: NotRequired[str]
    branch: NotRequired[str]
    worktree: NotRequired[str]
    session: NotRequired[str]
    usage: NotRequired[dict[str, float | None]]
    exit_status: NotRequired[int]
    state: NotRequired[str]
    """How a run left its mission."""
    next: NotRequired[str]
    options: NotRequired[dict[str, Any]]
    """What a run was asked for, so that `resume` can ask the same."""
    prompt: NotRequired[str]
    """The start of a single job's prompt."""
    base: NotRequired[str]
    """The commit from which a single job started."""
    strayed: NotRequired[list[str]]
    """What its agent did outside its worktree, where that was found out after a crash."""
    warnings: NotRequired[list[str]]
    """What a single job did or left that is not on its branch."""
    result: NotRequired[str]
    """What a single job's agent answered. It is not in the index."""
