"""Read the settings, and find the secrets that they and the environment hold."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.model.document import MAX_PLAN, MEGABYTE, parse
from gitmission.model.settings import Settings
from gitmission.rules.secrets import Mask, secret_values, values_in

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
    return Settings.model_validate(merged)


def _over(below: Any, above: Any) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return below | {key: _over(below.get(key), value) for key, value in above.items()}
    return above


def copied_files(checkout: Path, settings: Settings) -> Iterator[Path]:
    for pattern in settings.copy_files:
        for match in sorted(checkout.glob(pattern.rstrip("/"))):
            yield from (p for p in (match, *match.rglob("*")) if p.is_file())


def mask(checkout: Path, settings: Settings, worktrees: Path) -> Mask:
    values = secret_values(os.environ)
    for agent in settings.agents.values():
        values += secret_values(agent.env) + values_in(" ".join([agent.command or "", *agent.args]))
    for path in copied_files(checkout, settings):
        if path.stat().st_size <= MEGABYTE:
            values += values_in(path.read_text(errors="replace"), every=True)
    folders = {worktrees: "<worktrees>", checkout: "<checkout>", Path.home(): "~"}
    return Mask(values, {str(folder): name for folder, name in folders.items()})
