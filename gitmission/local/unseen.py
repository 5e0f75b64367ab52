"""The tasks whose end nobody has been shown: an empty file each, made when the task starts."""

import os
from pathlib import Path

from gitmission.local.places import private


def add(local: Path, task: str) -> None:
    (private(local / "unseen") / task).touch()


def remove(local: Path, task: str) -> bool:
    """Of several commands at once, only one is told that it was there."""
    try:
        (local / "unseen" / task).unlink()
    except OSError:
        return False
    return True


def tasks(local: Path) -> list[str]:
    try:
        return os.listdir(local / "unseen")
    except OSError:
        return []
