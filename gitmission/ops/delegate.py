"""Work that an agent in the user's own session hands over: `task_bg`, and intercepted subagents."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gitmission.local import places, unseen
from gitmission.model.task import Started, Task
from gitmission.ops import tasks
from gitmission.ops.project import Project


class Call(NamedTuple):
    """A host's call of one of its own subagents."""

    host: str
    session: str
    subagent: str
    prompt: str
    needs_history: bool
    """It goes on from a conversation that only the host has."""


class Decision(NamedTuple):
    mode: str
    task: str = ""


def start(project: Project, prompt: str, agent: str | None, name: str | None) -> Started:
    """Agents name files by their full paths, which would lead the task into the user's checkout."""
    from gitmission.ops import task_run

    prompt = re.sub(rf"(?<![\w.-]){re.escape(str(project.repo.top))}(?![\w-]|\.\w)", ".", prompt)
    return task_run.start(project, prompt, task_run.TaskOptions(agent, name, snapshot=True))


def decide(project: Project, call: Call, can_ask: bool) -> Decision:
    """Put the call to the policy, and start it if it is to run in the background."""
    from gitmission.ops import policy
    from gitmission.rules.staffing import agents_for

    # A mission's own agent has nobody to report to later, and our subagents need the host's tools.
    ours = os.environ.get("GIT_MISSION_ROLE") or call.subagent.startswith("mission-")
    if ours or call.needs_history:
        return Decision("foreground")
    mode = policy.mode(project, "task", name=call.subagent)
    if mode != "background":
        return Decision(mode if can_ask else "foreground")
    agent = None if agents_for("task", None, None, project.settings) else call.host
    task = start(project, _with_role(project, call), agent, call.subagent)["task_id"]
    (places.private(_awaited(project, call.session)) / task).touch()
    return Decision(mode, task)


def _with_role(project: Project, call: Call) -> str:
    """A subagent that the project defines keeps its instructions."""
    for path in (project.repo.top / f".{call.host}").glob("agent*/*.md"):
        if path.stem == call.subagent:
            role = path.read_text("utf-8-sig", "replace")
            return f"Act as this subagent:\n\n{role}\n\n# Your job\n\n{call.prompt}"
    return call.prompt


def _awaited(project: Project, session: str) -> Path:
    return project.repo.local / "awaited" / session.encode().hex()[:200]


def report(project: Project, session: str, deliver: Callable[[Task], None]) -> bool:
    """Wait for the next of a session's tasks to end. Of several waiters, one gets each."""
    folder = _awaited(project, session)
    store = project.tasks
    while waiting := sorted(folder.glob("t-*")):
        for mark in waiting:
            if store.alive(mark.name).held():
                continue
            try:
                mark.unlink()
            except FileNotFoundError:
                continue
            try:
                deliver(tasks.show(project, mark.name))
            except BrokenPipeError:  # the host has gone, so the next command mentions it
                unseen.add(project.repo.local, mark.name)
            return True
        time.sleep(0.25)
    return False
