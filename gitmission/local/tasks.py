"""The tasks of this clone: one index that only grows, and a folder for each task."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, cast

from gitmission.local.locks import Lock
from gitmission.local.places import private
from gitmission.model.names import now
from gitmission.model.task import Task, TaskStatus


class Tasks:
    def __init__(self, local: Path) -> None:
        self.root = local / "tasks"
        self._index = self.root / "index.jsonl"

    def folder(self, task: str) -> Path:
        return private(self.root / task)

    def log(self, task: str) -> Path:
        """Its events, one JSON object a line."""
        return self.root / task / "log.jsonl"

    def alive(self, owner: str) -> Lock:
        """Held by the process that supervises a task, for as long as it does."""
        return Lock(self.root / owner / "alive")

    def stop_file(self, task: str) -> Path:
        """Its supervisor stops the task when this file appears."""
        return self.root / task / "stop"

    def start(self, task: str, role: str, agent: str, owner: str, **more: Any) -> None:
        self.folder(task)
        fixed = {"role": role, "status": "running", "agent": agent, "started": now()}
        self.update(task, **fixed, owner=owner, pid=os.getpid(), **more)

    def finish(self, task: str, status: TaskStatus, **more: Any) -> None:
        self.update(task, status=status, ended=now(), **more)

    def update(self, task: str, **fields: Any) -> None:
        """Each line starts with its newline, so one cut short by a crash spoils no other."""
        line = json.dumps({"task_id": task, **{k: v for k, v in fields.items() if v is not None}})
        with (private(self.root) / self._index.name).open("ab", buffering=0) as index:
            index.write(f"\n{line}".encode())

    def stored(self, containing: str = "") -> dict[str, Task]:
        """Tasks as last written, oldest first. A crashed one still says `running`."""
        found: dict[str, dict[str, Any]] = {}
        text = self._index.read_text(errors="replace") if self._index.exists() else ""
        for line in text.split("\n"):
            if line and containing in line:
                with contextlib.suppress(ValueError, LookupError, TypeError):
                    entry = json.loads(line)
                    found.setdefault(entry["task_id"], {}).update(entry)
        return {name: cast(Task, task) for name, task in found.items() if "owner" in task}

    def abandoned(self, task: Task) -> bool:
        return task["status"] == "running" and not self.alive(task["owner"]).held()
