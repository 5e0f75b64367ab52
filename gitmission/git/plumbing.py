"""The formats in which git's plumbing takes lists and tells of changes."""

import os
from collections.abc import Iterable

DURABLE = ("-c", "core.fsync=committed,reference")
"""Put before a command whose objects and refs must outlast a power cut."""


def lines(entries: Iterable[str]) -> bytes:
    """For --stdin."""
    return os.fsencode("".join(f"{entry}\n" for entry in entries))


def fields(entries: Iterable[str]) -> bytes:
    """For -z --stdin."""
    return os.fsencode("".join(f"{entry}\0" for entry in entries))


def span(tips: Iterable[str], known: Iterable[str]) -> bytes:
    """For --stdin: the commits that `tips` hold and `known` lack."""
    return lines([*tips, *(f"^{commit}" for commit in known)])


def changed_blobs(listed: list[str]) -> dict[str, str | None]:
    """From the fields of `diff-tree -r -z`: each path's new blob, or None if it was removed."""
    pairs = zip(map(str.split, listed[::2]), listed[1::2], strict=True)
    return {path: None if change == "D" else blob for (*_, blob, change), path in pairs}
