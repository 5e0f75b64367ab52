"""Tell the user's `notify` command that a task has ended."""

import contextlib
import json
import os
import signal
import subprocess
from typing import Any

from gitmission.errors import MissionError
from gitmission.model.task import Task
from gitmission.ops.project import Project

TIMEOUT = 30
_TOLD = "task_id role status name agent mission state summary next branch usage started ended"


def notify(project: Project, task: str) -> None:
    """Give the task's end to the user's command. Whatever goes wrong there changes no result."""
    tasks = project.tasks
    try:
        if (command := project.settings.notify) and (ended := tasks.stored(task).get(task)):
            with tasks.errors(task).open("ab") as output:
                status = _run(project, command, _payload(project, ended), output.fileno())
            if status != 0:
                how = (
                    f"was stopped after {TIMEOUT} s" if status is None else f"exited with {status}"
                )
                project.note(f"notify {how}; its output is in {output.name}")
    except (OSError, MissionError) as error:
        project.note(f"notify could not run: {error}")


def _payload(project: Project, task: Task) -> dict[str, Any]:
    mask = project.unguarded_writer.mask
    state = task.get("state")
    told = {key: task.get(key) for key in _TOLD.split()}
    if task["status"] == "running":  # its end could not be written
        told["status"] = "error"
    stuck = task["role"] == "run" and told["status"] == "error"
    event = "blocked" if stuck else "finished"
    if state in ("blocked", "paused"):
        event = state
    return {"event": event} | {k: mask(v) if isinstance(v, str) else v for k, v in told.items()}


def _run(project: Project, command: str, payload: dict[str, Any], output: int) -> int | None:
    """Its exit status, or None if it took too long."""
    with subprocess.Popen(
        ["sh", "-c", command],
        cwd=project.checkout,
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        start_new_session=True,
    ) as process:
        try:
            process.communicate(json.dumps(payload).encode() + b"\n", TIMEOUT)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            return None
    return process.returncode
