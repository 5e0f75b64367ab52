"""Turn what an agent prints into events, and keep the little of it that is needed later."""

import contextlib
import json
import re
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from gitmission.agents.protocol import Agent, Event
from gitmission.model.job import Fault
from gitmission.model.record import Usage
from gitmission.model.text import clip

Listener = Callable[[dict[str, Any]], None]
"""Gets each event as it is logged: `type`, `text`, and `usage` or `raw` where they apply."""

_OBJECT = re.compile(r'^(\{[ \t]*".*)\n?', re.MULTILINE)
_decode = json.JSONDecoder(parse_constant=str).decode
_SESSION = re.compile(r"\w[!-~]{0,200}")
_TOO_MUCH = 1e11  # as dollars, tokens or seconds since the epoch
_OTHER = Event("other")
MAX_SAID = 50_000
SINGLE_LINES = 10_000
"""After so many, lines that are no event are logged a block at a time, so a flood costs little."""


def on_action(show: Callable[[str], None]) -> Listener:
    """A listener that hears only of the commands that are run and the files that are changed."""

    def listen(event: dict[str, Any]) -> None:
        if event["type"] == "action":
            show(event["text"])

    return listen


@dataclass
class Transcript:
    """What is kept in memory of a run, however much it prints."""

    session: str | None = None
    usage: Usage | None = None
    fault: Fault | None = None
    done: bool = False
    acted: bool = False
    exit_code: int | None = None
    words: deque[str] = field(default_factory=lambda: deque(maxlen=1000))
    printed: deque[str] = field(default_factory=lambda: deque(maxlen=12))
    """The last of what was no event, and so not the model's own words."""
    retry: Event | None = None
    """The failed request that it has not yet got past."""
    retrying_since: float = 0
    retried: bool = False

    @property
    def said(self) -> str:
        return clip("\n".join(self.words).strip(), MAX_SAID)

    @property
    def complaint(self) -> str:
        return clip("\n".join(self.printed).strip(), 2000)

    @property
    def never_began(self) -> bool:
        """It failed before it had done anything, and not for want of access."""
        if self.fault and self.fault.kind not in ("provider", "setup"):
            return False
        silent = self.fault and not self.acted
        return bool(self.exit_code and (self.session is None or silent))

    def take(self, event: Event) -> None:
        if event.type == "output":
            text = clip(event.text, 2000)
            self.printed.append(text)
            if not (self.done and self.words):
                self.words.append(text)
            return
        if event.type == "retry" and not self.retry:
            self.retrying_since = time.monotonic()
        self.retried = self.retried or event.type == "retry"
        self.retry = event if event.type == "retry" else None
        self.usage = event.usage or self.usage
        if event.type == "session":
            self.session = event.text
        elif event.type == "fault":
            self.fault = event.fault
        elif event.type == "done":
            self.done = True
        elif event.type in ("text", "action"):
            self.done, self.fault = False, None
            self.acted = self.acted or event.type == "action"
        if event.type == "text" and event.text.strip():
            self.words.clear()
            self.words.append(clip(event.text, MAX_SAID))


class Reader:
    def __init__(self, agent: Agent, listen: Listener) -> None:
        self.transcript = Transcript()
        self._agent = agent
        self._listen = listen
        self._singles = SINGLE_LINES

    def stdout(self, data: bytes) -> None:
        text = data.decode(errors="replace")
        pieces = _OBJECT.split(text) if "{" in text else [text]
        plain = [pieces[0]]
        for line, after in zip(pieces[1::2], pieces[2::2], strict=True):
            try:
                raw = _parse(line)
            except (ValueError, RecursionError):
                plain += [line, "\n", after]
                continue
            self._plain("".join(plain))
            self._tell(_tolerantly(self._agent.read, raw) or [_OTHER], raw=raw)
            plain = [after]
        self._plain("".join(plain))

    def stderr(self, data: bytes) -> None:
        text = data.decode(errors="replace")
        self._plain(text)
        self._tell(_tolerantly(self._agent.read_errors, text))

    def exited(self, status: int) -> None:
        self.transcript.exit_code = status
        self._tell(_tolerantly(self._agent.exited, status))

    def _plain(self, text: str) -> None:
        if text:
            lines = text.removesuffix("\n").split("\n", self._singles)
            self._singles = max(self._singles - len(lines), 0)
            self._tell([Event("output", line) for line in lines])

    def _tell(self, events: list[Event], **source: Any) -> None:
        """The first event carries the object that they all came from."""
        for event in events:
            self.transcript.take(event)
            usage = {"usage": event.usage.model_dump()} if event.usage else {}
            self._listen({"type": event.type, "text": event.text, **usage, **source})
            source = {}


def _tolerantly(read: Callable[[Any], Iterable[Event]], given: Any) -> list[Event]:
    """A CLI's events change from one version to the next, which must not end a mission."""
    events: list[Event] = []
    with contextlib.suppress(Exception):
        events.extend(map(_believable, read(given)))
    return events


def _believable(event: Event) -> Event:
    """A session's id becomes an argument, and the numbers are added up and shown as times."""
    counts = event.usage.model_dump().values() if event.usage else ()
    if not all(0 <= (count or 0) < _TOO_MUCH for count in counts):
        return _OTHER
    if event.type == "session" and not _SESSION.fullmatch(event.text):
        return _OTHER
    if event.fault and not 0 <= (event.fault.resets or 0) < _TOO_MUCH:
        return replace(event, fault=event.fault.model_copy(update={"resets": None}))
    return event


def _parse(line: str) -> Any:
    """JavaScript can cut a character in two, and no file can hold the half that is left."""
    if "\\ud" in line or "\\uD" in line:
        line = json.dumps(_decode(line), ensure_ascii=False).encode(errors="replace").decode()
    return _decode(line)
