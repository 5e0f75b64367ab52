"""OpenCode."""

import json
import os
import re
import time
from collections.abc import Iterator
from typing import Any

from gitmission.agents.protocol import Agent, Event, Invocation, Launch
from gitmission.errors import BadInput
from gitmission.model.record import Usage
from gitmission.rules.provider_errors import fault_of

_PERMISSION = "OPENCODE_PERMISSION"
# While a provider refuses, OpenCode waits for as long as it is told to, and only its log says so.
_LOG = ["--print-logs", "--log-level", "ERROR"]
_REFUSED = re.compile(
    r'message="stream error" .{0,300}?session\.id=(\w+) small=false .{0,100}?mode=(?!subagent)'
    r'.{0,100}?error\.error="?(.{0,2000}?)"?$',
    re.MULTILINE,
)


class OpenCode(Agent):
    program = "opencode"
    install = "npm install -g opencode-ai"
    login = "opencode auth login"
    keys = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY")

    _session = ""
    _spent = Usage()

    def headless(self, launch: Launch) -> Invocation:
        # Without --dir it trusts $PWD. --auto approves what would be asked, and keeps denials.
        argv = [self.program, "run", "--format", "json", "--dir", str(launch.worktree), "--auto"]
        env = {} if launch.settings.bypass else {_PERMISSION: _confined(launch)}
        return Invocation([*argv, *_LOG, *launch.choices("--session")], env)

    def interactive(self, launch: Launch, prompt: str) -> Invocation:
        argv = [self.program, str(launch.worktree), *launch.choices("--session")]
        return Invocation([*argv, *([f"--prompt={prompt}"] if prompt else [])])

    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        yield from self._in_session(event.get("sessionID"))
        match event:
            case {"type": "text", "part": {"text": text}}:
                yield Event("text", text)
            case {"type": "tool_use", "part": {"tool": name, "state": {"input": arguments}}}:
                yield Event.tool(name, arguments)
            case {"type": "step_finish", "part": part}:
                self._spent = Usage.total([self._spent, _usage(part)])
                yield Event("usage", usage=self._spent)
                if part.get("reason") == "stop":
                    yield Event("done")
            case {"type": "error", "error": error}:
                yield _failure(error)
                yield Event("done")

    def read_errors(self, lines: str) -> Iterator[Event]:
        for session, text in _REFUSED.findall(lines):
            yield from self._in_session(session)
            fault = fault_of(text, time.time())
            if fault.kind == "provider":  # the log gives no status, and only a limit lasts long
                fault = fault.model_copy(update={"kind": "limit"})
            yield Event("retry", text, fault=fault)

    def _in_session(self, session: str | None) -> Iterator[Event]:
        if session and not self._session:
            self._session = session
            yield Event("session", session)


def _confined(launch: Launch) -> str:
    """The user's own rules, with nothing allowed outside the worktree unless they say so."""
    theirs = launch.settings.env.get(_PERMISSION) or os.environ.get(_PERMISSION) or "{}"
    try:
        return json.dumps({"external_directory": "deny"} | json.loads(theirs))
    except (ValueError, TypeError):
        raise BadInput(f"{_PERMISSION} is no JSON object.", "Correct or unset it.") from None


def _usage(step: dict[str, Any]) -> Usage:
    """A model whose prices it lacks is said to cost 0, which is to say that it does not know."""
    if not (tokens := step.get("tokens")):
        return Usage(cost_usd=step.get("cost") or None)
    return Usage(
        cost_usd=step.get("cost") or None,
        input_tokens=tokens["input"] + sum(tokens.get("cache", {}).values()),
        output_tokens=tokens["output"] + tokens.get("reasoning", 0),
    )


def _failure(error: dict[str, Any]) -> Event:
    data = error.get("data", {})
    status = 401 if error["name"] == "ProviderAuthError" else data.get("statusCode")
    wait = data.get("responseHeaders", {}).get("retry-after", "")
    advice = f" (retry after {wait} s)" if wait.isdigit() else ""
    return Event.failure(data.get("message", error["name"]) + advice, status)
