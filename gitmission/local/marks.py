"""Facts that this clone remembers for itself: approved commands, and commands that passed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from gitmission.local.places import private


def _key(fact: object) -> str:
    return hashlib.sha256(ascii(fact).encode()).hexdigest()[:32]


class Marks:
    """A set of facts in a file that only grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._keys = set(path.read_text(errors="replace").split()) if path.exists() else set()

    def __contains__(self, fact: object) -> bool:
        return _key(fact) in self._keys

    def add(self, facts: Iterable[object]) -> None:
        if new := {_key(fact) for fact in facts} - self._keys:
            self._keys |= new
            with (private(self._path.parent) / self._path.name).open("ab", buffering=0) as file:
                file.write("".join(f"\n{key}" for key in new).encode())


def approved(local: Path, mission: str) -> Marks:
    """The commands of a mission that were written or approved in this clone."""
    return Marks(local / "approved" / mission)


def any_approved(local: Path) -> bool:
    return (local / "approved").exists()


def passed(local: Path, mission: str) -> Marks:
    return Marks(local / "passed" / mission)


def slipped(local: Path) -> Marks:
    """The missions that this clone saw reach their base past a shut gate."""
    return Marks(local / "slipped")


def plan_files(local: Path, mission: str) -> Marks:
    """Each file that the mission was edited from, with the plan that it then gave."""
    return Marks(local / "plan-files" / mission)
