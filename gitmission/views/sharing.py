"""What `sync` and `pr` did."""

from gitmission.model.text import listing
from gitmission.ops.sync import Synced, Trouble
from gitmission.views.terminal import Line


def synced(result: Synced) -> list[Line]:
    remote = result["remote"]
    moved = {f"Received from {remote}": result["received"], f"Sent to {remote}": result["sent"]}
    lines: list[Line] = [f"{what}: {listing(names)}" for what, names in moved.items() if names]
    return [*lines, *problems(result["problems"])] or [f"Up to date with {remote}."]


def problems(rows: list[Trouble]) -> list[Line]:
    lines: list[Line] = []
    for row in rows:
        lines += [(row["message"], "red"), ["  Next: ", (row["next"], "bold")]]
    return lines
