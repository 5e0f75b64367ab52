"""Calls to one worker. Dask says whether the worker is still there, and tells it whether we are."""

import math
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from gitmission.engine.cluster import host
from gitmission.engine.cluster.connection import Connection, Lost
from gitmission.engine.cluster.guest import Guest
from gitmission.errors import MissionError
from gitmission.git.replica import Origin
from gitmission.model.names import new_id

P = ParamSpec("P")
T = TypeVar("T")

Hurry = Callable[[], bool]
"""Once it is true, the worker has `SILENCE` seconds left to answer."""
SILENCE = 20.0


def always() -> bool:
    return True


class Link:
    def __init__(self, connection: Connection, address: str, origin: Origin) -> None:
        self.address = address
        self._connection = connection
        self._key = new_id("run", 8)
        self._lease: Any = None
        self._given_up = False
        who = f"The worker at {address}"
        scatter = connection.client.scatter
        connection.require_our_versions(who, partial(self._run, always))
        leases = self._wait(always, lambda: scatter({self._key: ""}, [address], direct=False))
        self._lease = leases[self._key]
        self._answer(self._run(always, host.admit_guest, self._key, origin))

    @property
    def alive(self) -> bool:
        return not self._given_up and (self._lease is None or self._lease.status == "finished")

    def ask(
        self, hurry: Hurry, method: Callable[Concatenate[Guest, P], T], *args: P.args, **_: P.kwargs
    ) -> T:
        return cast(T, self._answer(self._run(hurry, host.call_guest, self._key, method, args)))

    def _answer(self, outcome: object) -> object:
        if isinstance(outcome, Lost):
            raise self._give_up()
        if isinstance(outcome, MissionError):
            raise type(outcome)(f"On the worker at {self.address}: {outcome.message}", outcome.hint)
        if isinstance(outcome, Exception):
            hint = "Remove the cause there, then run the command again."
            raise MissionError(f"On the worker at {self.address}: {outcome}", hint)
        return outcome

    def _run(self, hurry: Hurry, function: Callable[..., object], *args: object) -> Any:
        run, address = self._connection.client.run, self.address
        return self._wait(hurry, lambda: run(function, *args, workers=[address]))[address]

    def _wait(self, hurry: Hurry, call: Callable[[], Awaitable[Any]]) -> Any:
        deadline = math.inf

        def watch() -> None:
            nonlocal deadline
            if hurry():
                deadline = min(deadline, time.monotonic() + SILENCE)
            if not self.alive or time.monotonic() > deadline:
                raise self._give_up()

        watch()
        try:
            return self._connection.wait(call, watch)
        except (OSError, KeyError):
            raise self._give_up() from None

    def _give_up(self) -> Lost:
        """If the worker is still there, it now ends our jobs and keeps their work."""
        self._given_up = True
        if self._lease:
            self._lease.release()
        return Lost(f"the worker at {self.address} was lost")
