"""Claude Code."""

import signal
import time
from collections.abc import Iterator
from typing import Any

from gitmission.agents.protocol import SPENT, Agent, Event, Invocation, Launch, hopeless, since
from gitmission.model.job import Fault
from gitmission.model.record import Usage
from gitmission.rules.provider_errors import fault_of

_SAFE = ["--permission-mode", "acceptEdits", "--allowedTools=Bash"]
_BYPASS = ["--dangerously-skip-permissions"]


class Claude(Agent):
    program = "claude"
    install = "npm install -g @anthropic-ai/claude-code"
    login = "claude auth login"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    farewell = signal.SIGINT

    _before = Usage()
    _resets: float | None = None

    def headless(self, launch: Launch) -> Invocation:
        self._before = launch.spent
        argv = [self.program, "-p", "--output-format", "stream-json", "--verbose"]
        argv += _BYPASS if launch.settings.bypass else _SAFE
        if launch.budget_usd is not None:
            argv += ["--max-budget-usd", f"{max(launch.budget_usd, 1e-6):f}"]
        return Invocation([*argv, *launch.choices("--resume")])

    def interactive(self, launch: Launch, prompt: str) -> Invocation:
        posture = _BYPASS if launch.settings.bypass else []
        opening = ["--", prompt] if prompt else []
        return Invocation([self.program, *posture, *launch.choices("--resume"), *opening])

    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"type": "system", "subtype": "init", "session_id": session}:
                yield Event("session", session)
            case {"type": "system", "subtype": "api_retry"}:
                yield _retry(event)
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as info}:
                self._resets = float(info["resetsAt"])
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block["type"] == "text":
                        yield Event("text", block["text"])
                    elif block["type"] == "tool_use":
                        yield Event.tool(block["name"], block["input"])
            case {"type": "result"}:
                yield from self._result(event)

    def _result(self, result: dict[str, Any]) -> Iterator[Event]:
        """A provider's error comes with the subtype `success`: only `is_error` tells."""
        if (usage := self._usage(result)) != Usage():
            yield Event("usage", usage=usage)
        text = result.get("result") or " ".join(result.get("errors", []))
        if result.get("subtype") == "error_max_budget_usd":
            yield Event("fault", text, fault=Fault(kind="budget", message=SPENT))
        elif result.get("is_error"):
            fault = fault_of(text, time.time(), result.get("api_error_status"))
            if fault.kind == "limit" and self._resets:
                fault = fault.model_copy(update={"resets": self._resets})
            yield Event("fault", text, fault=fault)
        yield Event("done", text)

    def _usage(self, result: dict[str, Any]) -> Usage:
        """The cost covers the whole session; the tokens, this run."""
        tokens = result.get("usage") or {}
        read = [n for key, n in tokens.items() if key.endswith("input_tokens") and n is not None]
        return Usage(
            cost_usd=since(result.get("total_cost_usd"), self._before.cost_usd),
            input_tokens=sum(read) if read else None,
            output_tokens=tokens.get("output_tokens"),
        )


def _retry(event: dict[str, Any]) -> Event:
    """It would try a refused login for minutes. Once is in order: a token may need renewing."""
    status = event.get("error_status")
    text = f"API error {status or 'without an answer'}: {event.get('error')}"
    fault = fault_of(text, time.time(), status)
    if fault.kind == "limit":
        fault = fault.model_copy(update={"resets": time.time() + event["retry_delay_ms"] / 1000})
    first_try = fault.kind == "login" and event["attempt"] < 2
    return Event("retry", text, fault=fault if hopeless(fault) and not first_try else None)
