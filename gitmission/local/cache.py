"""A disposable cache. Whatever is missing, damaged or from another build is a miss."""

import contextlib
import os
import zlib
from pathlib import Path

import gitmission
from gitmission.local.places import replace

_BUILD = f"{gitmission.__version__} {os.stat(gitmission.__file__).st_mtime_ns}"


def _seal(data: bytes) -> bytes:
    return f"{_BUILD} {zlib.crc32(data)}".encode()


def read(local: Path, name: str) -> bytes | None:
    try:
        seal, _, data = (local / "cache" / name).read_bytes().partition(b"\n")
    except OSError:
        return None
    return data if seal == _seal(data) else None


def write(local: Path, name: str, data: bytes) -> None:
    with contextlib.suppress(OSError):
        replace(local / "cache" / name, _seal(data) + b"\n" + data)
