"""Finished attempts that the record does not have yet. They wait here through any crash."""

import contextlib
from pathlib import Path

from gitmission.local.places import replace
from gitmission.model.base import Model
from gitmission.model.job import AgentResult


class Delivery(Model):
    result: AgentResult
    asked: str
    """A digest of what the feature asked for. Work on an older wording does not land."""


class Inbox:
    def __init__(self, local: Path, mission: str) -> None:
        self._folder = local / "inbox" / mission

    def put(self, delivery: Delivery) -> None:
        data = delivery.model_dump_json(exclude_defaults=True).encode()
        replace(self._folder / f"{delivery.result.task}.json", data)

    def holds(self, task: str) -> bool:
        return (self._folder / f"{task}.json").exists()

    def remove(self, task: str) -> None:
        (self._folder / f"{task}.json").unlink(missing_ok=True)

    def waiting(self) -> list[Delivery]:
        found = []
        for path in self._folder.glob("*.json"):
            with contextlib.suppress(OSError, ValueError):  # the work itself is on its branch
                found.append(Delivery.model_validate_json(path.read_bytes()))
        return sorted(found, key=lambda delivery: delivery.result.ended)
