"""What travels to a worker besides commits, and what stays here."""

import ipaddress
import os
import tarfile
from pathlib import Path
from urllib.parse import urlsplit

from gitmission.errors import BadInput
from gitmission.git.repo import Git
from gitmission.local import settings as settings_files
from gitmission.model.settings import AgentSettings, Settings
from gitmission.model.text import listing
from gitmission.rules.secrets import Mask, values_in


class Luggage:
    def __init__(self, checkout: Path, settings: Settings, mask: Mask) -> None:
        self._checkout, self._mask = checkout, mask
        self._personal = personal_agents()
        copied = settings_files.copied_files(checkout, settings)
        self.files = {str(path.relative_to(checkout)): path for path in copied}
        """For the folder that stands in for the checkout on a worker, by their paths there."""
        self._confidential = [f"{name} (under `copy`)" for name in self.files]
        self.left_behind: list[str] = []
        for name, own in settings.agents.items():
            self._pack_agent(name, own)

    def _pack_agent(self, name: str, own: AgentSettings) -> None:
        self.left_behind += [
            f"agents.{name}.env.{key}" for key in own.env if key not in self._env(name, own)
        ]
        text = " ".join([own.command or "", *own.args])
        if script := self._script(own):
            tracked = self._tracked_beside(script)
            self.files |= {path: self._checkout / path for path in tracked}
            self.files[_place_of(script)] = self._checkout / script
            if str(Path(script)) not in tracked:
                text += "\n" + (self._checkout / script).read_text(errors="replace")
        if values_in(text) or self._mask.secrets(text) != text:
            self._confidential.append(f"the secret in the command of agent {name}")

    def _script(self, own: AgentSettings) -> str | None:
        first = (own.command or "").partition(" ")[0]
        ours = first.startswith(("./", "../")) and (self._checkout / first).is_file()
        return first if ours else None

    def _tracked_beside(self, script: str) -> list[str]:
        """A program in a folder of its own may need the rest of that folder."""
        path = Path(script)
        if ".." in path.parts:
            return []
        scope = path.parent if path.parent.name else path
        tracked = Git(self._checkout).run("ls-files", "-z", "--", str(scope)).fields
        return [name for name in tracked if (self._checkout / name).is_file()]

    def _env(self, name: str, own: AgentSettings) -> dict[str, str]:
        """Only what belongs to the project: nothing of the user's own, and no secret."""
        personal = self._personal.get(name, AgentSettings()).env
        return {
            key: value
            for key, value in own.env.items()
            if personal.get(key) != value
            and not values_in(f"{key}=any")
            and self._mask.secrets(value) == value
        }

    def settings(self, settings: Settings) -> Settings:
        """As a worker may see them."""
        agents = {}
        for name, own in settings.agents.items():
            command = own.command
            if command and (script := self._script(own)):
                command = f"./{_place_of(script)}{command.removeprefix(script)}"
            agents[name] = own.model_copy(update={"command": command, "env": self._env(name, own)})
        return settings.model_copy(update={"agents": agents, "notify": None})

    def require_safe_way(self, address: str) -> None:
        if self._confidential and not _private(address):
            raise BadInput(
                f"The way to {address} is not encrypted, and this would travel on it: "
                f"{listing(self._confidential)}.",
                "Start the cluster with TLS and give its tls:// address, or run without --cluster.",
            )

    def pack(self, archive: Path) -> None:
        with tarfile.open(archive, "w", dereference=True) as tar:
            for name, path in self.files.items():
                tar.add(path, name)


def personal_agents() -> dict[str, AgentSettings]:
    """As this machine's own config.yaml has them, with no project's settings over it."""
    return settings_files.load(Path(os.devnull)).agents


def _place_of(script: str) -> str:
    return "/".join("_up" if part == ".." else part for part in Path(script).parts)


def _private(address: str) -> bool:
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    try:
        return parts.scheme == "tls" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return parts.hostname == "localhost"
