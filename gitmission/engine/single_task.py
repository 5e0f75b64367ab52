"""An agent job with no mission around it. What it came to is kept before it counts as ended."""

from collections import deque
from typing import Any

from gitmission.engine.executor import ThisMachine
from gitmission.engine.site import Line
from gitmission.git import commits
from gitmission.git.repo import Repo
from gitmission.git.worktree import kept_folder
from gitmission.local.tasks import Tasks
from gitmission.model.job import AgentJob, AgentResult
from gitmission.model.names import task_branch
from gitmission.model.text import clip
from gitmission.rules import mishaps

MAX_ANSWER = 200_000
MAX_LINES = 1000


class SingleJob(ThisMachine):
    def attempt(self, job: AgentJob, line: Line) -> AgentResult:
        tasks = Tasks(self._repo.local)
        answer = _Answer()

        def listen(event: dict[str, Any]) -> None:
            answer.take(event)
            line.listen(event)

        try:
            result = super().attempt(job, Line(listen, line.stopped))
        finally:
            name_branch(self._repo, job.task, job.base)
        text = result.handoff.summary if result.handoff else answer.text()
        tasks.answer(job.task).write_text(text, "utf-8", "replace")
        if warnings := list(mishaps.notes(result, str(kept_folder(self._repo, job.task)))):
            tasks.update(job.task, warnings=warnings)
        return result


class _Answer:
    """The agent's last message in full. For a program that sends none, the end of its output."""

    def __init__(self) -> None:
        self._message = ""
        self._output: deque[str] = deque(maxlen=MAX_LINES)

    def take(self, event: dict[str, Any]) -> None:
        if event["type"] in ("text", "done") and event["text"].strip():
            self._message = event["text"]
        elif event["type"] == "output":
            self._output.append(clip(event["text"], 4000))

    def text(self) -> str:
        return clip((self._message or "\n".join(self._output)).strip(), MAX_ANSWER)


def name_branch(repo: Repo, task: str, base: str) -> None:
    """Enter the job's branch in the index. One with nothing on it is removed instead."""
    branch = task_branch(task)
    if (tip := repo.branch_tip(branch)) == base:
        commits.move(repo, [commits.Move(f"refs/heads/{branch}", None, tip)], "no change")
    elif tip:
        Tasks(repo.local).update(task, branch=branch)
