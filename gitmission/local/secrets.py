"""Find the secrets that this machine holds, so that they can be kept out of what is shared."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from gitmission.local.settings import copied_files
from gitmission.model.document import MEGABYTE
from gitmission.model.settings import Settings
from gitmission.rules import files
from gitmission.rules.secrets import Mask, secret_values, unmistakable, values_in

_SETTINGS_SIZE = 32 * 1024  # a larger file is data, and its values are ordinary text
_REACHING_OUT = ("remote.", "url.", "http.", "submodule.", "lfs.")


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
    beside = [p.name for p in checkout.glob(".env*") if not p.name.endswith(files.SAMPLES)]
    return values + unmistakable([v for text in _texts(checkout, beside) for v in values_in(text)])


def mask(
    checkout: Path, settings: Settings, worktrees: Path, config: Mapping[str, str] | None = None
) -> Mask:
    values = known_secrets(checkout, settings, config or {})
    for text in _texts(checkout, copied_files(checkout, settings)):
        values += values_in(text, every=True) if len(text) <= _SETTINGS_SIZE else []
    folders = {worktrees: "<worktrees>", checkout: "<checkout>", Path.home(): "~"}
    return Mask(values, {str(folder): name for folder, name in folders.items()})


def _texts(checkout: Path, names: list[str]) -> Iterator[str]:
    """Installed packages and large or binary files hold none of the user's secrets."""
    for name in set(names).difference(files.matching(files.LITTER, names)):
        with contextlib.suppress(OSError):
            if (checkout / name).is_file() and (checkout / name).stat().st_size <= MEGABYTE:
                data = (checkout / name).read_bytes()
                text = data.decode(json.detect_encoding(data), "replace")
                if "\0" not in text:
                    yield text
