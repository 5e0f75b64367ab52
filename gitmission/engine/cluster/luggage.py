"""What travels to a worker besides commits, and what stays here."""

import io
import ipaddress
import json
import os
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

from gitmission.errors import BadInput
from gitmission.git import submodules
from gitmission.git.checkout import tracked
from gitmission.git.repo import Git
from gitmission.local import settings as settings_files
from gitmission.model.settings import AgentSettings, Settings
from gitmission.model.text import listing
from gitmission.rules import files
from gitmission.rules.secrets import Mask, secret_values


class Luggage:
    def __init__(self, checkout: Path, settings: Settings, mask: Mask) -> None:
        self._checkout, self._mask, self._copy = checkout, mask, settings.copy_files
        self._personal = personal_agents()
        copied = settings_files.copied_files(checkout, settings)
        self._files = {name: checkout / name for name in copied}
        """For the folder that stands in for the checkout on a worker, by their paths there."""
        self._confidential = [f"{name} (under `copy`)" for name in self._files]
        self.left_behind = [
            f"agents.{name}.env.{key}"
            for name, own in settings.agents.items()
            for key in sorted(own.env.keys() - self._env(name, own))
        ]
        for name, own in settings.agents.items():
            self._add_command(f"agent {name}", [*(own.command or "").split(" ", 1), *own.args])
        self._add_command("`wrap`", settings.wrap)
        self._add_command("`setup`", ["", *settings.setup])
        for path in submodules.declared(Git(checkout)):  # one that is empty here stays so there
            if (checkout / path).is_dir() and not any((checkout / path).iterdir()):
                self._files[_place_of(path)] = checkout / path

    def _add_command(self, what: str, words: list[str]) -> None:
        text = " ".join(words)
        if words and self._is_ours(words[0]):
            program = Path(words[0])
            beside = self._tracked_beside(program)
            self._files |= {path: self._checkout / path for path in beside}
            self._files[_place_of(words[0])] = self._checkout / program
            if str(program) not in beside:
                text += "\n" + (self._checkout / program).read_text(errors="replace")
        if self._mask.secrets(text) != text:
            self._confidential.append(f"a secret in {what}")

    def _is_ours(self, word: str) -> bool:
        """Whether it names a program by its path from the checkout."""
        return "/" in word and not os.path.isabs(word) and os.path.isfile(self._checkout / word)

    def _tracked_beside(self, program: Path) -> list[str]:
        """A program in a folder of its own may need the rest of that folder."""
        if ".." in program.parts:
            return []
        scope = program.parent if program.parent.name else program
        names = tracked(self._checkout, scope)
        return [name for name in names if (self._checkout / name).is_file()]

    def _env(self, name: str, own: AgentSettings) -> dict[str, str]:
        """Only what belongs to the project: nothing of the user's own, and no secret."""
        personal = self._personal.get(name, AgentSettings()).env
        return {
            key: value
            for key, value in own.env.items()
            if personal.get(key) != value
            and not secret_values({key: value})
            and self._mask.secrets(value) == value
        }

    def settings(self, settings: Settings) -> Settings:
        """As a worker may see them."""
        agents = {}
        for name, own in settings.agents.items():
            first, space, rest = (own.command or "").partition(" ")
            command = own.command and self._moved(first) + space + rest
            agents[name] = own.model_copy(update={"command": command, "env": self._env(name, own)})
        wrap = [*map(self._moved, settings.wrap[:1]), *settings.wrap[1:]]
        changed = {"agents": agents, "wrap": wrap, "checks": [], "notify": None}
        return settings.model_copy(update=changed)

    def _moved(self, word: str) -> str:
        return f"./{_place_of(word)}" if word.startswith(".") and self._is_ours(word) else word

    def require_safe_way(self, address: str) -> None:
        if self._confidential and not _private(address):
            raise BadInput(
                f"The way to {address} is not encrypted, and this would travel on it: "
                f"{listing(self._confidential)}.",
                "Start the cluster with TLS and give its tls:// address, or run without --cluster.",
            )

    def pack(self, archive: Path) -> None:
        """With settings that name the copied files, whose secrets are then kept out of commits."""
        with tarfile.open(archive, "w") as tar:
            for name, path in self._files.items():
                as_link = not path.is_file() or files.matching(files.LITTER, [name])
                tar.add(path if as_link else path.resolve(), name, recursive=False)
            data = json.dumps({"copy": self._copy}).encode()
            entry = tarfile.TarInfo(settings_files.FILE)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))


def personal_agents() -> dict[str, AgentSettings]:
    """As this machine's own config.yaml has them, with no project's settings over it."""
    return settings_files.load(Path(os.devnull)).agents


def _place_of(path: str) -> str:
    return "/".join("_up" if part == ".." else part for part in Path(path).parts)


def _private(address: str) -> bool:
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        host = parts.hostname or ""
        return (
            parts.scheme == "tls" or host == "localhost" or ipaddress.ip_address(host).is_loopback
        )
    except ValueError:
        return False
