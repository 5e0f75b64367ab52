"""A task: one run, attempt or stand-alone agent job on this machine."""

from typing import Literal, NotRequired, TypedDict

TaskStatus = Literal["running", "completed", "killed", "error"]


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
