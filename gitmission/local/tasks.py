"""The tasks of this clone: one index that only grows, and a folder for each task."""

import json
import marshal
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from gitmission.local import cache
from gitmission.local.locks import Lock
from gitmission.local.places import private
from gitmission.model.names import now
from gitmission.model.task import INTERRUPTED, Task, TaskStatus

WORTH_CACHING = 100_000  # bytes of the index


class Tasks:
    def __init__(self, local: Path) -> None:
        self.root = local / "tasks"
        self._index = self.root / "index.jsonl"

    def folder(self, task: str) -> Path:
        return private(self.root / task)

    def log(self, task: str) -> Path:
        """Its events, one JSON object a line."""
        return self.root / task / "log.jsonl"

    def answer(self, task: str) -> Path:
        return self.root / task / "answer.txt"

    def errors(self, task: str) -> Path:
        """What a background process and the notify command printed."""
        return self.root / task / "output.txt"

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
        data = self._index.read_bytes() if self._index.exists() else b""
        found = _merged({}, data, containing) if containing else self._all(data)
        return cast(
            dict[str, Task], {name: task for name, task in found.items() if "owner" in task}
        )

    def _all(self, index: bytes) -> dict[str, dict[str, Any]]:
        """What was made of the index's start is cached, so only its new lines are parsed."""
        name = f"tasks-{marshal.version}"
        local = self.root.parent
        size, seal, found = marshal.loads(cache.read(local, name) or marshal.dumps((0, 0, {})))
        if seal != zlib.crc32(memoryview(index)[:size]):
            size, found = 0, {}
        found = _merged(found, index[size:])
        if len(index) - size > WORTH_CACHING:
            size = index.rfind(b"\n")  # the last line may not be whole yet
            cache.write(local, name, marshal.dumps((size, zlib.crc32(index[:size]), found)))
        return found

    def current(self, containing: str = "") -> dict[str, Task]:
        """Tasks as they are: one whose supervisor has died is not running."""
        size = self._size()
        found = self.stored(containing)
        if dead := [name for name, task in found.items() if self.abandoned(task)]:
            if self._size() != size:  # it may have finished, and gone, since we read
                found = self.stored(containing)
            for task in (found[name] for name in dead if found[name]["status"] == "running"):
                task["status"], task["summary"] = "error", INTERRUPTED
        return found

    def drop_logs(self, ended_before: str) -> int:
        """Of the tasks that had ended by then, and says how many. Their answers stay."""
        old = [
            name
            for name, task in self.stored().items()
            if task.get("ended", ended_before) < ended_before and self.log(name).exists()
        ]
        for name in old:
            for path in self.log(name), self.root / name / "prompt.md":
                path.unlink(missing_ok=True)
        return len(old)

    def abandoned(self, task: Task) -> bool:
        return task["status"] == "running" and not self.alive(task["owner"]).held()

    def watcher(self, task: Task) -> Callable[[], bool]:
        """Says whether the task still runs, and reads the index only when that has grown."""
        name = task["task_id"]
        size = -1
        running = True

        def still_running() -> bool:
            nonlocal size, running
            if task["owner"] != name and (grown := self._size()) != size:
                size = grown
                running = self.stored(name)[name]["status"] == "running"
            return running and self.alive(task["owner"]).held()

        return still_running

    def _size(self) -> int:
        return self._index.stat().st_size if self._index.exists() else 0


def _merged(
    found: dict[str, dict[str, Any]], index: bytes, containing: str = ""
) -> dict[str, dict[str, Any]]:
    lines = index.decode(errors="replace").split("\n")
    for entry in _entries([line for line in lines if line and containing in line]):
        found.setdefault(entry["task_id"], {}).update(entry)
    return found


def _entries(lines: list[str]) -> list[dict[str, Any]]:
    """All in one call, which is far quicker. Halving finds the lines that a crash cut short."""
    try:
        entries = json.loads(f"[{','.join(lines)}]")
        if len(entries) == len(lines):
            return [entry for entry in entries if isinstance(entry, dict) and "task_id" in entry]
    except ValueError:
        pass
    half = len(lines) // 2
    return _entries(lines[:half]) + _entries(lines[half:]) if half else []
