"""What the user's Python environments have installed from the checkout or a worktree."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitmission.local import places


def installed_from(checkout: Path) -> str | None:
    """The name of a package that is installed editable from the checkout."""
    found = (info for info, source in _installs(checkout) if source.is_relative_to(checkout))
    return next((info.name.partition("-")[0] for info in found), None)


def copied_sources(checkout: Path, worktree: Path) -> Iterator[Path]:
    """The worktree's own code for each copy that `pip install .` made, here or in any worktree."""
    for info, source in _installs(checkout, editable=False):
        roots = (root for root in (source, *source.parents) if root.parent == worktree.parent)
        root = next(roots, checkout)
        built = any(name.endswith(".so") for name in _files(info))  # its source would not import
        if source.is_relative_to(root) and not built:
            project = worktree / source.relative_to(root)
            yield project / "src" if (project / "src").is_dir() else project


def point_back(checkout: Path, worktree: Path) -> None:
    """After `uv pip install -e .` in a worktree, the user would import its code for good."""
    for info in (info for info, source in _installs(checkout) if source.is_relative_to(worktree)):
        with contextlib.suppress(OSError):
            pointers = [name for name in _files(info) if name.endswith((".pth", ".py"))]
            for name in *pointers, f"{info.name}/direct_url.json":
                old = (info.parent / name).read_bytes()
                new = old.replace(worktree.as_uri().encode(), checkout.as_uri().encode())
                new = new.replace(bytes(worktree), bytes(checkout))
                if new != old:  # the file may be a hard link into the installer's cache
                    places.replace(info.parent / name, new)


def _files(info: Path) -> list[str]:
    with contextlib.suppress(OSError, ValueError):
        return [row.partition(",")[0] for row in (info / "RECORD").read_text().splitlines()]
    return []


def _installs(checkout: Path, editable: bool = True) -> Iterator[tuple[Path, Path]]:
    """The `.dist-info` of each package that was installed from a folder, and that folder."""
    python = Path(shutil.which("python3") or "/")
    active = [Path(env) for env in [os.environ.get("VIRTUAL_ENV")] if env]
    for prefix in {*active, python.parent.parent, checkout / ".venv", checkout / "venv"}:
        for path in prefix.glob("lib/python*/site-packages/*.dist-info/direct_url.json"):
            with contextlib.suppress(OSError, ValueError, LookupError):  # it may be being written
                origin = json.loads(path.read_bytes())
                source = Path(unquote(urlsplit(origin["url"]).path)).resolve()
                if origin["dir_info"].get("editable", False) == editable:
                    yield path.parent, source
