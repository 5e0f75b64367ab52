"""Claude Code."""

from collections.abc import Iterator
from typing import Any

from gitmission.agents.protocol import Event, Invocation, Launch
from gitmission.model.job import Fault
from gitmission.model.record import Usage

_SAFE = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]


class Claude:
    program = "claude"

    def __init__(self) -> None:
        self._cost_before = 0.0

    def headless(self, launch: Launch) -> Invocation:
        settings = launch.settings
        argv = [self.program, "-p", "--output-format", "stream-json", "--verbose"]
        argv += ["--dangerously-skip-permissions"] if settings.bypass else _SAFE
        if settings.model:
            argv += ["--model", settings.model]
        if launch.resume:
            argv += ["--resume", launch.resume.session]
            self._cost_before = (launch.resume.usage or Usage()).cost_usd or 0
        return Invocation([*argv, *settings.args])

    def read(self, event: dict[str, Any]) -> Iterator[Event]:
        match event:
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                yield Event("session", session)
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block["type"] == "text":
                        yield Event("text", block["text"])
                    elif block["type"] == "tool_use":
                        about = next(iter(block["input"].values()), "")
                        yield Event("action", f"{block['name']} {about}")
            case {"type": "result"}:
                yield Event("usage", usage=self._usage(event))
                text = event.get("result") or " ".join(event.get("errors", []))
                if event.get("is_error"):
                    yield Event("fault", text, fault=Fault(kind="provider", message=text))
                yield Event("done", text)

    def _usage(self, result: dict[str, Any]) -> Usage:
        """The cost covers the whole session; the tokens, this run."""
        tokens, cost = result.get("usage", {}), result.get("total_cost_usd")
        read = [n for key, n in tokens.items() if key.endswith("input_tokens")]
        return Usage(
            cost_usd=None if cost is None else round(max(cost - self._cost_before, 0), 6),
            input_tokens=sum(read) if read else None,
            output_tokens=tokens.get("output_tokens"),
        )
