"""Any program, run by sh."""

import shlex
from collections.abc import Iterator
from typing import Any

from gitmission.agents.protocol import Event, Invocation, Launch
from gitmission.model.job import Fault


class AnyCommand:
    program = "sh"

    def headless(self, launch: Launch) -> Invocation:
        script = " ".join([launch.settings.command or "", *map(shlex.quote, launch.settings.args)])
        return Invocation([self.program, "-c", script])

    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        """A wrapper around an agent CLI often passes its closing event through."""
        if event.get("type") == "result":
            text = str(event.get("result", ""))
            if event.get("is_error"):
                yield Event("fault", text, fault=Fault(kind="provider", message=text))
            yield Event("done", text)
