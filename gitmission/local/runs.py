"""How a mission's runner and other commands on this machine know of each other."""

import json
import os
from pathlib import Path
from typing import NotRequired, TypedDict, cast

from gitmission.local.locks import Lock
from gitmission.local.places import private, replace
from gitmission.model.status import Activity


class Live(TypedDict):
    task: str
    pid: int
    features: dict[str, Activity]
    doing: str
    """What the run itself is busy with or waiting for."""
    paused: NotRequired[bool]
    """As far as the runner knows."""
    starting: NotRequired[bool]
    """The runner has yet to record that the mission is running."""


def lock(local: Path, mission: str) -> Lock:
    return Lock(local / "runs" / f"{mission}.lock")


def any_running(local: Path) -> bool:
    return any(Lock(path).held() for path in (local / "runs").glob("*.lock"))


def publish(local: Path, mission: str, live: Live) -> None:
    replace(local / "runs" / f"{mission}.json", json.dumps(live).encode())


def last_published(local: Path, mission: str) -> Live | None:
    """It outlives a runner that crashed, so ask the lock whether it is current."""
    try:
        return cast(Live, json.loads((local / "runs" / f"{mission}.json").read_bytes()))
    except (OSError, ValueError):
        return None


def withdraw(local: Path, mission: str) -> None:
    (local / "runs" / f"{mission}.json").unlink(missing_ok=True)


def ring(local: Path) -> None:
    """Tell runners that something has changed. Listening costs them no process."""
    (private(local) / "bell").write_bytes(os.urandom(8))


def bell(local: Path) -> bytes:
    try:
        return (local / "bell").read_bytes()
    except FileNotFoundError:
        return b""
