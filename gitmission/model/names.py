"""Ids, the branches named after them, and time stamps."""

import os
import re
import time

MAX_ID = 80
_ID = re.compile(r"\w[\w.+-]*")


def id_problem(name: str) -> str | None:
    """Why `name` cannot name both a file and a branch, if it cannot."""
    if not _ID.fullmatch(name):
        return "use letters, digits, '-', '_' and '.', starting with a letter or digit"
    if ".." in name or name.endswith((".", ".lock")):
        return "git allows no '..' in a branch, nor '.' or '.lock' at its end"
    if len(name.encode()) > MAX_ID:
        return f"use at most {MAX_ID} bytes"
    return None


def slug(text: str) -> str:
    words = re.findall(r"[^\W_]+", text.lower())
    return "-".join(words)[:50].encode()[:MAX_ID].decode(errors="ignore").strip("-")


def new_id(prefix: str, size: int = 4) -> str:
    """Random, so that two clones never make the same id."""
    return f"{prefix}-{os.urandom(size).hex()}"


def now() -> str:
    """The time in UTC, to the millisecond. Stamps sort as text."""
    moment = time.time()
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment % 1 * 1e3):03}Z"


def mission_branch(mission: str) -> str:
    return f"mission/{mission}"


def mission_ref(mission: str) -> str:
    return f"refs/heads/{mission_branch(mission)}"


def task_branch(task: str) -> str:
    return f"mission-task/{task}"


def work_branch(mission: str, feature: str) -> str:
    return f"mission-work/{mission}/{feature}"


def work_ref(mission: str, feature: str) -> str:
    return f"refs/heads/{work_branch(mission, feature)}"


def short_id(name: str, kind: str) -> str:
    """A validator's id without its random ending. Commands take this form too."""
    return name if kind in ("work", "fix") else name.rpartition("-")[0]
