"""Tasks, and their logs."""

import json
import time
from datetime import UTC, datetime

from gitmission.model.task import INTERRUPTED, Task
from gitmission.model.text import one_line
from gitmission.views.terminal import (
    Line,
    Span,
    duration,
    indented,
    money,
    next_step,
    state,
    table,
    width,
)

MOST = 50
WIDE = 130
"""The columns that a terminal needs for all of a task's cells."""


def listing(tasks: list[Task], every: bool = False) -> list[Line]:
    """The latest, and all that are running."""
    if not tasks:
        return ["No task to show. Start one with: git mission task run PROMPT"]
    first = 0 if every else len(tasks) - MOST
    shown = [task for n, task in enumerate(tasks) if n >= first or task["status"] == "running"]
    hidden = len(tasks) - len(shown)
    more: list[Line] = [(f"… {hidden} earlier (--all shows them)", "dim")] if hidden else []
    cells = _cells if (width() or WIDE) >= WIDE else _few_cells
    return more + table([cells(task) for task in shown])


def _few_cells(task: Task) -> list[Span]:
    name, status, _, _, agent, _, took, _ = _cells(task)
    what = task.get("feature") or f"{task['role']} {task.get('name') or task.get('prompt', '')}"
    return [name, status, agent, _local(task["started"])[5:-3], took, what]


def _cells(task: Task) -> list[Span]:
    return [
        (task["task_id"], "bold"),
        state(task["status"]),
        task["role"],
        one_line(_subject(task), 40),
        (task["agent"], "dim"),
        _local(task["started"])[:-3],
        _took(task),
        (task.get("summary") or task.get("prompt", ""), "dim"),
    ]


def _subject(task: Task) -> str:
    return f"{task['mission']}/{task['feature']}" if "feature" in task else task.get("name", "")


def _local(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M:%S}"


def _took(task: Task) -> str:
    if "ended" not in task and task["status"] != "running":
        return ""
    end = datetime.fromisoformat(task["ended"]) if "ended" in task else datetime.now(UTC)
    return duration((end - datetime.fromisoformat(task["started"])).total_seconds())


def one(task: Task) -> list[Line]:
    facts = {
        "role": task["role"],
        "name": _subject(task),
        "agent": task["agent"],
        "prompt": task.get("prompt"),
        "started": _local(task["started"]),
        "time": _took(task),
        "cost": money(task.get("usage", {}).get("cost_usd")),
        "process": str(task["pid"]) if task["status"] == "running" else "",
        "branch": task.get("branch"),
    }
    lines: list[Line] = [[(task["task_id"], "bold"), " ", state(task["status"])]]
    lines += [[(f"{key:9}", "dim"), one_line(value, 400)] for key, value in facts.items() if value]
    result, summary = task.get("result", ""), task.get("summary", "")
    repeats = result and task["status"] == "completed"
    if summary and not repeats and summary != one_line(result, 500):
        lines += ["", *indented(summary, "")]
    if result:
        lines += ["", *indented(result, "")]
    lines += [(warning, "yellow") for warning in task.get("warnings", [])]
    return lines + (["", next_step(step)] if (step := _next(task)) else [])


def _next(task: Task) -> str | None:
    if task["status"] == "running":
        return f"git mission task logs {task['task_id']} --follow"
    if task.get("summary") == INTERRUPTED:
        own = f"git mission task kill {task['task_id']}"
        return f"git mission run {task['mission']}" if task.get("mission") else own
    if task["role"] == "task" and "branch" in task:
        return f"git diff {task['base'][:10]} {task['branch']}"
    return task.get("next")


def mention(task: Task) -> Line:
    """For a task that ended with nobody watching."""
    what = " ".join(filter(None, [task["role"], task["task_id"], one_line(_subject(task), 40)]))
    said = one_line(task.get("summary", ""), 160).rstrip(".")
    return [
        ("While you were away: ", "bold"),
        f"{what}, ",
        state(task["status"]),
        f"{f' ({said})' if said else ''}. See: git mission task show {task['task_id']}",
    ]


def event(line: str) -> list[Line]:
    try:
        told = json.loads(line)
        kind = told["type"]
        text = told.get("text", "")
        clock = (time.strftime("%H:%M:%S ", time.localtime(told["time"])), "dim")
    except (ValueError, LookupError, TypeError):
        return [line]
    if kind == "usage":
        text = " ".join(
            f"{key}={value}" for key, value in told["usage"].items() if value is not None
        )
    elif kind == "other":
        text = one_line(json.dumps(told.get("raw"), ensure_ascii=False), 120)
    label = {"text": "", "output": "", "action": "$ "}.get(kind, f"{kind}: ")
    style = {"action": "cyan", "fault": "red", "text": "", "output": ""}.get(kind, "dim")
    return [[clock, (label + part, style)] for part in text.rstrip("\n").split("\n")]


def said(line: str) -> str:
    """The words of an event in which a run tells what it has done, or nothing."""
    try:
        told = json.loads(line)
    except ValueError:
        return ""
    return str(told["text"]) if told["type"] == "text" else ""
