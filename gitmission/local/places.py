"""Folders and files outside any repository."""

import os
from pathlib import Path

from gitmission.errors import BadInput


def home() -> Path:
    """Where worktrees live."""
    if chosen := os.environ.get("GIT_MISSION_HOME"):
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_state_path("gitmission").resolve()


def require_home_outside(checkout: Path) -> None:
    """Tools look upwards for packages and settings, so a check there could pass on the user's."""
    if home().is_relative_to(checkout) and not Path.home().resolve().is_relative_to(checkout):
        raise BadInput(
            f"Worktrees cannot be in {home()}: checks there would find your checkout's files.",
            f"Set GIT_MISSION_HOME to a folder outside {checkout}.",
        )


def config_home() -> Path:
    from platformdirs.unix import Unix

    return Unix().user_config_path


def shipped(name: str) -> Path:
    """`hooks` or `templates`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def private(folder: Path) -> Path:
    """The folder, made if need be so that only its owner can enter."""
    if not folder.is_dir():
        private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def replace(path: Path, data: bytes, durable: bool = False) -> None:
    """Write the file so that a reader sees all of the old or all of the new.

    With `durable`, that holds after a power cut too.
    """
    partial = private(path.parent) / f".{os.urandom(6).hex()}.partial"
    try:
        with partial.open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
