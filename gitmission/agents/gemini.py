"""Gemini CLI."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gitmission.agents.protocol import Agent, Event, Invocation, Launch, hopeless
from gitmission.model.record import Usage
from gitmission.model.text import clip
from gitmission.rules.provider_errors import fault_of

# With nobody to ask, Gemini approves its own plan, and from then on everything else.
_POLICY = """\
[[rule]]
toolName = "run_shell_command"
decision = "allow"
priority = 0

[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
"""
_RETRY = re.compile(r"^Attempt \d+ failed(?: with status (\d+))?.{0,2000}", re.MULTILINE)
_NO_LOGIN = 41
_HTTP_STATUS = {status % 256: status for status in (401, 429)}


class Gemini(Agent):
    program = "gemini"
    install = "npm install -g @google/gemini-cli"
    login = "gemini"
    keys = ("GEMINI_API_KEY", "GOOGLE_API_KEY")

    _saying = ""
    _error = ""
    _last_warnings = ""

    def headless(self, launch: Launch) -> Invocation:
        argv = [self.program, "--output-format", "stream-json", "--skip-trust"]
        argv += ["--approval-mode", "yolo"] if launch.settings.bypass else _safe(launch)
        return Invocation([*argv, *launch.choices("--resume")])

    def interactive(self, launch: Launch, prompt: str) -> Invocation:
        argv = [self.program, "--skip-trust", *launch.choices("--resume")]
        argv += ["--approval-mode", "yolo"] if launch.settings.bypass else []
        return Invocation([*argv, *([f"--prompt-interactive={prompt}"] if prompt else [])])

    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        if (event.get("type"), event.get("role")) == ("message", "assistant"):
            self._saying = clip(self._saying + event["content"], 100_000)  # it comes in pieces
            return
        yield from self._said()
        match event:
            case {"type": "init", "session_id": session}:
                yield Event("session", session)
            case {"type": "tool_use", "tool_name": name, "parameters": arguments}:
                yield Event.tool(name, arguments)
            case {"type": "result"}:
                tokens = event.get("stats") or {}
                counts = {key: tokens.get(key) for key in ("input_tokens", "output_tokens")}
                yield Event("usage", usage=Usage(**counts))
                if event.get("status") != "success":
                    self._error = (event.get("error") or {}).get("message", "")
                    yield Event.failure(self._error)
                yield Event("done", self._error)

    def read_errors(self, lines: str) -> Iterator[Event]:
        self._last_warnings = (self._last_warnings + lines)[-500:]
        for found in _RETRY.finditer(lines):
            fault = fault_of(found[0], time.time(), int(found[1]) if found[1] else None)
            yield Event("retry", found[0], fault=fault if hopeless(fault) else None)

    def exited(self, status: int) -> Iterator[Event]:
        """Its error events leave out the HTTP status, which it exits with instead."""
        yield from self._said()
        if http := 401 if status == _NO_LOGIN else _HTTP_STATUS.get(status):
            yield Event.failure(self._error or self._last_warnings, http)

    def _said(self) -> Iterator[Event]:
        text, self._saying = self._saying, ""
        if text:
            yield Event("text", text)


def _safe(launch: Launch) -> list[str]:
    """--policy takes the place of the user's own policies, so those are named too."""
    ours = launch.scratch / "gemini-policy.toml"
    ours.write_text(_POLICY)
    home = (os.environ | launch.settings.env).get("GEMINI_CLI_HOME") or Path.home()
    theirs = Path(home, ".gemini", "policies")
    policies = [ours, *([theirs] if theirs.is_dir() else [])]
    return ["--approval-mode", "auto_edit", *(f"--policy={path}" for path in policies)]
