"""Find an agent by its name: among the settings, the built-in ones and the plugins."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from gitmission.agents.claude import Claude
from gitmission.agents.codex import Codex
from gitmission.agents.command import AnyCommand
from gitmission.agents.gemini import Gemini
from gitmission.agents.opencode import OpenCode
from gitmission.agents.protocol import Agent
from gitmission.errors import BadInput
from gitmission.model.document import nearest
from gitmission.model.settings import AgentSettings, Settings
from gitmission.model.text import one_line

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

GROUP = "gitmission.agents"
BUILT_IN: dict[str, Callable[[], Agent]] = {
    "claude": Claude,
    "codex": Codex,
    "opencode": OpenCode,
    "gemini": Gemini,
}
_ANY = "name any program in .gitmission.yaml: agents: {mine: {command: ./my-agent}}"
_FIRST_WORD = re.compile(r"[\w/][\w/.+-]*(?=\s|$)")


@cache
def _plugins() -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group=GROUP)


def names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([*settings.agents, *BUILT_IN, *sorted(_plugins().names)]))


def own(name: str, settings: Settings) -> AgentSettings:
    return settings.agents.get(name, AgentSettings())


def adapter(name: str, settings: Settings) -> Agent:
    if own(name, settings).command:
        return AnyCommand()
    kind = own(name, settings).type or name
    if kind in BUILT_IN:
        return BUILT_IN[kind]()
    if kind not in _plugins().names:
        known = [other for other in names(settings) if other not in (kind, name)]
        raise BadInput(
            f"There is no agent {kind!r}{nearest(kind, known)}.",
            f"Use one of {', '.join(known)}, or {_ANY}",
        )
    plugin = _plugins()[kind]
    try:
        agent = plugin.load()()
        if not isinstance(agent, Agent) or not agent.program:
            raise TypeError("it is no gitmission.agents.protocol.Agent")
    except Exception as error:
        raise BadInput(
            f"The plugin for the agent {kind} ({plugin.value}) is broken: {one_line(repr(error))}",
            f"Upgrade or uninstall the package {plugin.dist.name if plugin.dist else kind}.",
        ) from None
    return agent


def program(name: str, settings: Settings) -> str | None:
    """What would be started. A command that only a shell in a worktree can judge is trusted."""
    chosen = own(name, settings)
    path = chosen.env.get("PATH", os.environ.get("PATH", os.defpath))
    if not chosen.command:
        return shutil.which(adapter(name, settings).program, path=path)
    first = _FIRST_WORD.match(chosen.command)
    if not first or first[0].find("/") > 0:
        return chosen.command
    if "/" in first[0]:
        return shutil.which(first[0])
    return shutil.which(first[0], path=path) or (first[0] if _in_shell(first[0]) else None)


def _in_shell(word: str) -> bool:
    """Whether it is a keyword or a built-in command."""
    asked = ["sh", "-c", 'command -v "$1"', "sh", word]
    return subprocess.run(asked, capture_output=True, stdin=subprocess.DEVNULL).returncode == 0


def installed(name: str, settings: Settings) -> bool:
    return program(name, settings) is not None


def require_script(name: str, settings: Settings, checkout: Path) -> None:
    """A command such as `./my-agent` is a file of the checkout, unless `setup` may make it."""
    first = re.match(r"\./[\w/.+-]+(?=\s|$)", own(name, settings).command or "")
    if first and not (settings.setup or shutil.which(checkout / first[0])):
        raise missing([name], settings)


def has_screen(name: str, settings: Settings) -> bool:
    return type(adapter(name, settings)).interactive is not Agent.interactive


def version(name: str, settings: Settings) -> str:
    """What an installed agent CLI says that it is. Refused if it does not start."""
    agent = adapter(name, settings)
    chosen = own(name, settings)
    try:
        done = subprocess.run(
            [agent.program, "--version"],
            env=os.environ | chosen.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=60,
        )
        if done.returncode == 0:
            return one_line(done.stdout)
        why = one_line(done.stderr) or f"exit status {done.returncode}"
    except (OSError, subprocess.TimeoutExpired) as error:
        why = str(error)
    cure = agent.install or f"Install {agent.program} again."
    raise BadInput(f"`{agent.program} --version` fails: {why}", cure)


def usable(wanted: list[str], settings: Settings) -> list[str]:
    """Those of `wanted` that can run here. With none wanted, the first agent that can."""
    found = (name for name in wanted or names(settings) if installed(name, settings))
    if chosen := list(found if wanted else islice(found, 1)):
        return chosen
    if wanted and settings.wrap:
        return wanted  # it may be there only inside the container
    raise missing(wanted or names(settings), settings)


def way_to_get(name: str, settings: Settings) -> str:
    if command := own(name, settings).command:
        return f"correct its command, or make it executable: {command.split()[0]}"
    agent = adapter(name, settings)
    return agent.install or f"put {agent.program} on PATH"


def missing(wanted: list[str], settings: Settings) -> BadInput:
    ways = [f"for {name}: {way_to_get(name, settings)}" for name in wanted]
    what = f"The agent {wanted[0]} is not" if len(wanted) == 1 else "No agent is"
    return BadInput(f"{what} installed.", "\n  ".join(["To get one:", *ways, f"or {_ANY}"]))


def inherited_keys(name: str, settings: Settings) -> str | None:
    """A warning about the API keys that the agent would get from this environment."""
    chosen = own(name, settings)
    settled = {*chosen.withhold, *chosen.env}
    keys = [k for k in adapter(name, settings).keys if os.environ.get(k) and k not in settled]
    if not keys:
        return None
    return (
        f"{name} inherits {', '.join(keys)} from your environment, and may bill that account. "
        f"To keep it back, set agents: {{{name}: {{withhold: [{', '.join(keys)}]}}}}"
    )
