"""Read the settings, and the other files that a user gives us."""

from pathlib import Path
from typing import Any

from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.model.document import MAX_PLAN, parse
from gitmission.model.settings import Settings
from gitmission.rules import home_paths

FILE = ".gitmission.yaml"


def read_input(path: Path, hint: str, limit: int = MAX_PLAN) -> bytes:
    """One byte more than the limit at most, which is enough to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", hint) from None


def load(checkout: Path) -> Settings:
    """The project's settings over the user's. Mappings are merged; lists are replaced."""
    merged: dict[str, Any] = {}
    for path in places.config_home() / "gitmission" / "config.yaml", checkout / FILE:
        if path.exists():
            name = FILE if path.name == FILE else str(path)
            hint = f"Correct {name}, then run the command again."
            layer = parse(Settings, read_input(path, hint), name, hint)
            merged = _over(merged, layer.model_dump(exclude_unset=True, by_alias=True))
    home = str(Path.home())  # the checks are frozen into the record
    merged["checks"] = [home_paths.command(check, home) for check in merged.get("checks", [])]
    return Settings.model_validate(merged)


def _over(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _over(below.get(key), value) for key, value in above.items()}
    return above


def copied_files(checkout: Path, settings: Settings) -> list[str]:
    """The paths that `copy` names. A link inside a named folder counts as a file, unfollowed."""
    found = []
    for pattern in settings.copy_files:
        for match in sorted(checkout.glob(pattern.rstrip("/"))):
            if match.is_file():
                found.append(match)
            inside = (p for p in match.rglob("*") if ".git" not in p.relative_to(match).parts)
            found += [path for path in inside if path.is_file() or path.is_symlink()]
    return [str(path.relative_to(checkout)) for path in found]
