"""Any program, run by sh."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from gitmission.agents.protocol import Agent, Event, Invocation, Launch


class AnyCommand(Agent):
    program = "sh"
    keys = (
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "CODEX_API_KEY",
        "GEMINI_API_KEY",
        "GOOGLE_API_KEY",
        "OPENAI_API_KEY",
        "OPENROUTER_API_KEY",
    )

    def headless(self, launch: Launch) -> Invocation:
        script = " ".join([launch.settings.command or "", *map(shlex.quote, launch.settings.args)])
        return Invocation([self.program, "-c", script])

    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        """A wrapper around an agent CLI often passes its closing event through."""
        if event.get("type") == "result":
            text = str(event.get("result", ""))
            if event.get("is_error"):
                yield Event.failure(text, event.get("api_error_status"))
            elif text:
                yield Event("text", text)
            yield Event("done", text)
        else:
            yield Event("output", json.dumps(event, ensure_ascii=False))
