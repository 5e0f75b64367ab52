"""Read the settings, and find the secrets that they and the environment hold."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.model.document import MAX_PLAN, MEGABYTE, parse
from gitmission.model.settings import Settings
from gitmission.rules import files, home_paths
from gitmission.rules.secrets import Mask, secret_values, unmistakable, values_in

FILE = ".gitmission.yaml"
_SETTINGS_SIZE = 32 * 1024  # a larger file is data, and its values are ordinary text
_REACHING_OUT = ("remote.", "url.", "http.", "submodule.", "lfs.")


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


def copied_files(checkout: Path, settings: Settings) -> Iterator[Path]:
    """What `copy` names. A link inside a named folder counts as a file, and is not followed."""
    for pattern in settings.copy_files:
        for match in sorted(checkout.glob(pattern.rstrip("/"))):
            if match.is_file():
                yield match
            inside = (p for p in match.rglob("*") if ".git" not in p.relative_to(match).parts)
            yield from (path for path in inside if path.is_file() or path.is_symlink())


def _texts(checkout: Path, paths: Iterable[Path]) -> Iterator[str]:
    """Installed packages and large or binary files hold none of the user's secrets."""
    names = [str(path.relative_to(checkout)) for path in paths]
    for name in set(names).difference(files.matching(files.LITTER, names)):
        with contextlib.suppress(OSError):
            if (checkout / name).is_file() and (checkout / name).stat().st_size <= MEGABYTE:
                data = (checkout / name).read_bytes()
                text = data.decode(json.detect_encoding(data), "replace")
                if "\0" not in text:
                    yield text


def known_secrets(checkout: Path, settings: Settings, config: Mapping[str, str]) -> list[str]:
    """Those in the environment, the settings, git's `config`, and .env and copied files."""
    values = secret_values(os.environ)
    texts = [*settings.setup, *settings.checks, " ".join(settings.wrap), settings.notify or ""]
    for agent in settings.agents.values():
        values += secret_values(agent.env)
        texts.append(" ".join([agent.command or "", *agent.args]))
    texts += [f"{key} {value}" for key, value in config.items() if key.startswith(_REACHING_OUT)]
    texts += _texts(checkout, copied_files(checkout, settings))
    values += [value for text in texts for value in values_in(text)]
    beside = (path for path in checkout.glob(".env*") if not path.name.endswith(files.SAMPLES))
    return values + unmistakable([v for text in _texts(checkout, beside) for v in values_in(text)])


def mask(
    checkout: Path, settings: Settings, worktrees: Path, config: Mapping[str, str] | None = None
) -> Mask:
    values = known_secrets(checkout, settings, config or {})
    for text in _texts(checkout, copied_files(checkout, settings)):
        values += values_in(text, every=True) if len(text) <= _SETTINGS_SIZE else []
    folders = {worktrees: "<worktrees>", checkout: "<checkout>", Path.home(): "~"}
    return Mask(values, {str(folder): name for folder, name in folders.items()})
