"""What is installed editable in the user's Python environments."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitmission.local import places


def installed_from(checkout: Path) -> str | None:
    """The name of a package whose code is in the checkout."""
    return next((info.name.partition("-")[0] for info in _installs(checkout, checkout)), None)


def point_back(checkout: Path, worktree: Path) -> None:
    """After `uv pip install -e .` in a worktree, the user would import its code for good."""
    for info in _installs(checkout, worktree):
        with contextlib.suppress(OSError):
            listed = [row.partition(",")[0] for row in (info / "RECORD").read_text().splitlines()]
            pointers = [name for name in listed if name.endswith((".pth", ".py"))]
            for name in *pointers, f"{info.name}/direct_url.json":
                old = (info.parent / name).read_bytes()
                new = old.replace(worktree.as_uri().encode(), checkout.as_uri().encode())
                new = new.replace(bytes(worktree), bytes(checkout))
                if new != old:  # the file may be a hard link into the installer's cache
                    places.replace(info.parent / name, new)


def _installs(checkout: Path, folder: Path) -> Iterator[Path]:
    """The `.dist-info` of each package that is installed editable from this folder."""
    python = Path(shutil.which("python3") or "/")
    active = [Path(env) for env in [os.environ.get("VIRTUAL_ENV")] if env]
    for prefix in {*active, python.parent.parent, checkout / ".venv", checkout / "venv"}:
        for path in prefix.glob("lib/python*/site-packages/*.dist-info/direct_url.json"):
            with contextlib.suppress(OSError, ValueError, LookupError):  # it may be being written
                origin = json.loads(path.read_bytes())
                source = Path(unquote(urlsplit(origin["url"]).path)).resolve()
                if origin["dir_info"]["editable"] and source.is_relative_to(folder):
                    yield path.parent
