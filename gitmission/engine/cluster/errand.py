"""One job on a worker, with what it has to tell the deciding process."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gitmission.engine.executor import ThisMachine
from gitmission.engine.site import Line
from gitmission.git.repo import Repo
from gitmission.git.worktree import kept_folder
from gitmission.model.job import AgentJob, AgentResult, CheckJob, CheckResult
from gitmission.rules.secrets import Mask

GATHERING = 0.5
"""Seconds for which events are gathered before they travel."""
_FULL = 2 * 1024 * 1024
_OVERHEAD = 200  # the memory of an event besides its text


@dataclass(frozen=True)
class News:
    events: list[dict[str, Any]]
    result: AgentResult | CheckResult | None


class Errand:
    """Only the worker knows its own secrets, so they are hidden here, before anything travels."""

    def __init__(self, mask: Mask, abandoned: Callable[[], bool]) -> None:
        self._mask, self._abandoned = mask, abandoned
        self._changed = threading.Condition()
        self._events: list[dict[str, Any]] = []
        self._size = 0
        self._stop = False
        self._outcome: AgentResult | CheckResult | Exception | None = None

    def run(self, repo: Repo, job: AgentJob | CheckJob) -> None:
        here = ThisMachine(repo)
        line = Line(self._hear, lambda: self._stop or self._abandoned())
        outcome: AgentResult | CheckResult | Exception
        try:
            result = here.attempt(job, line) if isinstance(job, AgentJob) else here.check(job, line)
            outcome = self._for_home(repo, result)
        except Exception as error:
            outcome = error
        with self._changed:
            self._outcome = outcome
            self._changed.notify_all()

    def news(self, stop: bool) -> News:
        self._stop = self._stop or stop
        with self._changed:
            self._changed.wait_for(lambda: self._outcome or self._size > _FULL, GATHERING)
            if isinstance(self._outcome, Exception):
                raise self._outcome
            events, self._events, self._size = self._events, [], 0
            self._changed.notify_all()
            return News(events, self._outcome)

    def _hear(self, event: dict[str, Any]) -> None:
        """A job that prints faster than its events are fetched is made to wait."""
        event = {k: self._mask.secrets(v) if isinstance(v, str) else v for k, v in event.items()}
        with self._changed:
            while self._size > _FULL:
                if self._abandoned():
                    return
                self._changed.notify_all()
                self._changed.wait(GATHERING)
            self._events.append(event)
            self._size += _OVERHEAD + sum(len(v) for v in event.values() if isinstance(v, str))

    def _for_home(self, repo: Repo, result: AgentResult | CheckResult) -> AgentResult | CheckResult:
        fields = result.model_dump(context=self._mask)
        if isinstance(result, AgentResult):
            fields["kept"] = str(kept_folder(repo, result.task))
        for holder, key in (fields, "said"), (fields, "problem"), (fields["fault"], "message"):
            if holder and key in holder:
                holder[key] = self._mask(holder[key])
        return result.model_validate(fields)
