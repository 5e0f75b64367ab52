"""Find the folders in which Factory and opencode-missions keep missions."""

import contextlib
import json
import os
from pathlib import Path

from gitmission.rules.factory.exporting import FEATURES


def below(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob(f"*/{FEATURES}"))


def in_project(checkout: Path) -> list[Path]:
    places = ".factory/missions", ".opencode/droid-missions/missions"
    return [folder for place in places for folder in below(checkout / place)]


def in_home() -> list[Path]:
    """`FACTORY_HOME_OVERRIDE` stands for the home folder, to Factory."""
    home = Path(os.environ.get("FACTORY_HOME_OVERRIDE") or Path.home()).expanduser()
    places = home / ".factory", home / ".factory-dev", Path.home() / ".opencode"
    return [folder for place in places for folder in below(place / "missions")]


def worked_in(folder: Path) -> Path | None:
    """The folder that the mission was run in, if its files say."""
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        return Path(json.loads((folder / "state.json").read_bytes())["workingDirectory"]).resolve()
    return None
