"""Keep an agent job as a task: its entry in the index, its prompt and its log."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from gitmission.agents.transcript import Listener
from gitmission.engine.exchange import NO_HANDOFF
from gitmission.engine.executor import Executor
from gitmission.engine.site import Line
from gitmission.local.tasks import Tasks
from gitmission.model.job import AgentJob, AgentResult
from gitmission.model.task import TaskStatus
from gitmission.model.text import one_line

MAX_LOG = 2 * 1024**3


class Log:
    """A task's events, one JSON object a line. Safe to write from several threads."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab", buffering=0)
        self._room = MAX_LOG

    def __call__(self, event: dict[str, Any]) -> None:
        if self._room > 0 or event["type"] not in ("output", "other"):
            line = json.dumps({"time": round(time.time(), 3), **event}) + "\n"
            self._room -= self._file.write(line.encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()


def run_as_task(
    tasks: Tasks, executor: Executor, job: AgentJob, listen: Listener, stopped: Callable[[], bool]
) -> AgentResult:
    """The caller has started the task. It is finished here, however the job ends."""
    (tasks.folder(job.task) / "prompt.md").write_text(job.prompt, "utf-8", "replace")
    with Log(tasks.log(job.task)) as log:

        def hear(event: dict[str, Any]) -> None:
            log(event)
            listen(event)
            if event["type"] in ("session", "usage"):  # known even if we crash
                tasks.update(job.task, **{event["type"]: event.get("usage") or event["text"]})

        stop_file = tasks.stop_file(job.task)
        try:
            result = executor.attempt(job, Line(hear, lambda: stopped() or stop_file.exists()))
        except Exception as error:
            tasks.finish(job.task, "error", summary=one_line(str(error), 500))
            raise
    tasks.finish(
        job.task,
        _status(job, result),
        summary=one_line(_summary(job, result), 500),
        worktree=result.worktree,
        usage=result.usage and result.usage.model_dump(),
    )
    return result


def _summary(job: AgentJob, result: AgentResult) -> str:
    if result.fault:
        return result.fault.message
    if result.handoff:
        return result.handoff.summary
    if job.role == "task" and result.exit_code:
        return f"the agent exited with status {result.exit_code}. {result.said}"
    if job.role == "task" and result.problem == NO_HANDOFF:  # a task needs none
        return result.said or "the agent gave no answer"
    return result.said or result.problem


def _status(job: AgentJob, result: AgentResult) -> TaskStatus:
    if result.fault:
        return "killed" if result.fault.kind == "stopped" else "error"
    if result.handoff:
        return "error" if result.handoff.outcome == "failure" else "completed"
    answered = not result.exit_code if job.role == "task" else not result.problem
    return "completed" if answered else "error"
