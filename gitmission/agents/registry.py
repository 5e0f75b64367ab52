"""Find an agent by its name."""

import shutil
from collections.abc import Callable

from gitmission.agents.claude import Claude
from gitmission.agents.command import AnyCommand
from gitmission.agents.protocol import Agent
from gitmission.errors import BadInput
from gitmission.model.document import nearest
from gitmission.model.settings import AgentSettings, Settings

BUILT_IN: dict[str, Callable[[], Agent]] = {"claude": Claude}
_HOW = "Install an agent CLI, or name any program under 'agents:' in .gitmission.yaml."


def adapter(name: str, settings: Settings) -> Agent:
    own = settings.agents.get(name, AgentSettings())
    if own.command:
        return AnyCommand()
    if (own.type or name) not in BUILT_IN:
        known = [*BUILT_IN, *settings.agents]
        raise BadInput(f"There is no agent {name!r}{nearest(name, known)}.", _HOW)
    return BUILT_IN[own.type or name]()


def installed(name: str, settings: Settings) -> bool:
    return shutil.which(adapter(name, settings).program) is not None


def usable(names: list[str], settings: Settings) -> list[str]:
    """Those of `names` that can run here. With no names, the first agent that can."""
    found = [name for name in names or [*settings.agents, *BUILT_IN] if installed(name, settings)]
    if not found:
        raise BadInput(f"No agent is installed (tried {', '.join(names or BUILT_IN)}).", _HOW)
    return found if names else found[:1]
