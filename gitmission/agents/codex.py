"""Codex."""

import time
from collections.abc import Iterator
from typing import Any

from gitmission.agents.protocol import Agent, Event, Invocation, Launch, since
from gitmission.model.record import Usage
from gitmission.rules.provider_errors import fault_of

_SAFE = ["--sandbox", "workspace-write", "-c", "approval_policy=never"]
_BYPASS = ["--dangerously-bypass-approvals-and-sandbox"]
_KEEP_PATH = ["-c", "allow_login_shell=false"]


class Codex(Agent):
    program = "codex"
    install = "npm install -g @openai/codex"
    login = "codex login"
    keys = ("CODEX_API_KEY", "OPENAI_API_KEY")

    _before = Usage()

    def headless(self, launch: Launch) -> Invocation:
        self._before = launch.spent
        argv = [self.program, "exec", "--json", "--cd", str(launch.worktree), *_KEEP_PATH]
        argv += _BYPASS if launch.settings.bypass else _SAFE
        return Invocation([*argv, *launch.choices("resume"), "-"])

    def interactive(self, launch: Launch, prompt: str) -> Invocation:
        argv = [self.program, "--cd", str(launch.worktree), *_KEEP_PATH]
        argv += _BYPASS if launch.settings.bypass else []
        return Invocation([*argv, *launch.choices("resume"), *(["--", prompt] if prompt else [])])

    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"type": "thread.started", "thread_id": session}:
                yield Event("session", session)
            case {"type": "item.started", "item": {"type": "command_execution", "command": run}}:
                yield Event("action", run)
            case {"type": "item.started", "item": {"type": "mcp_tool_call"} as call}:
                yield Event("action", f"{call['server']} {call['tool']}")
            case {"type": "item.completed", "item": {"type": "file_change", "changes": changes}}:
                yield Event("action", ", ".join(f"{c['kind']} {c['path']}" for c in changes))
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                yield Event("text", text)
            case {"type": "error", "message": str(text)} if text.startswith("Reconnecting"):
                fault = fault_of(text, time.time())
                refused_twice = fault.kind == "login" and " 1/" not in text
                yield Event("retry", text, fault=fault if refused_twice else None)
            case {"type": "turn.completed"}:
                yield Event("usage", usage=self._usage(event.get("usage") or {}))
                yield Event("done")
            case {"type": "turn.failed", "error": {"message": text}}:
                yield Event.failure(text)
                yield Event("done", text)

    def _usage(self, tokens: dict[str, int]) -> Usage:
        """The tokens cover the whole session, and no cost is given."""
        return Usage(
            input_tokens=since(tokens.get("input_tokens"), self._before.input_tokens),
            output_tokens=since(tokens.get("output_tokens"), self._before.output_tokens),
        )
