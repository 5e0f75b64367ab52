"""The workers that a run may use, and which of them takes a job."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue

import dask.config
from dask.utils import parse_timedelta

from gitmission.engine.cluster import host
from gitmission.engine.cluster.connection import CONNECTING, Connection, Lost, Unreachable
from gitmission.engine.cluster.link import SILENCE
from gitmission.engine.cluster.remote import Remote, Source
from gitmission.engine.site import Line, Stopped
from gitmission.errors import MissionError
from gitmission.model.names import new_id
from gitmission.model.settings import Settings

_LOOK = 0.5


class Roster:
    def __init__(self, connection: Connection, source: Source, note: Callable[[str], None]) -> None:
        self._connection, self._source, self._note = connection, source, note
        self._admitting = threading.Lock()
        self._working: list[str] = []
        self._checking: list[str] = []
        self._remotes: dict[str, Remote] = {}
        self._shunned: dict[str, float] = {}
        """Workers that could not be used, with the time at which each is tried again."""
        self.room: dict[str, int] = {}
        self._topic = new_id("git-mission", 8)
        self._seats: dict[str, SimpleQueue[str]] = {}
        connection.client.subscribe_topic(self._topic, self._seated)

    def muster(self) -> list[Remote]:
        """At the start, where a worker that was set up wrongly is an error."""
        deadline = time.monotonic() + CONNECTING
        while not self._connection.workers() and time.monotonic() < deadline:
            time.sleep(_LOOK)
        if remotes := self.present(strict=True):
            return remotes
        address = self._connection.address
        raise MissionError(
            f"The scheduler at {address} has no worker that it can reach.",
            f"Start one with `dask worker {address}`, and let the scheduler connect to its port.",
        )

    def present(self, strict: bool = False) -> list[Remote]:
        """Workers may come and go at any time."""
        self.room = room = self._connection.workers()
        if self._admitting.acquire(blocking=False):  # a slow newcomer holds up one job at most
            try:
                remotes = {a: one for a, one in self._remotes.items() if one.link.alive}
                due = [a for a in room if self._shunned.get(a, 0) <= time.monotonic()]
                new = [address for address in due if address not in remotes]
                with ThreadPoolExecutor(32) as threads:
                    admitted = threads.map(lambda address: self._admit(address, strict), new)
                    self._remotes = remotes | {one.address: one for one in admitted if one}
            finally:
                self._admitting.release()
        return [one for one in self._remotes.values() if one.link.alive and one.address in room]

    def _admit(self, address: str, strict: bool) -> Remote | None:
        try:
            return Remote(self._connection, address, self._source)
        except Lost:
            self._shunned[address] = time.monotonic() + SILENCE
        except MissionError as error:
            if strict:
                raise
            self._shunned[address] = math.inf
            self._note(f"a worker gets no jobs. {error.message} {error.hint}")
        return None

    def having(self, agent: str, settings: Settings) -> list[Remote]:
        found = []
        for remote in self.present():
            with contextlib.suppress(Lost):
                if remote.agents([agent], settings):
                    found.append(remote)
        return found

    @contextlib.contextmanager
    def checker(self, line: Line) -> Iterator[Remote]:
        """Checks keep to one worker while they can, because its worktree is set up already."""
        able = self._some(self.present, "no worker", line)
        remote = min(able, key=lambda one: self._checking.count(one.address))
        with _listed(remote.address, self._checking):
            yield remote

    def has_room(self, remote: Remote) -> bool:
        return self._working.count(remote.address) < self.room.get(remote.address, 0)

    @contextlib.contextmanager
    def seat(self, able: Callable[[], list[Remote]], agent: str, line: Line) -> Iterator[Remote]:
        """Dask chooses among the workers that are able, as soon as one has a thread free."""
        while True:
            offered = {
                one.address: one for one in self._some(able, f"no worker with {agent}", line)
            }
            key = new_id("agent", 8)
            answers = self._seats[key] = SimpleQueue()
            seat = self._connection.submit(host.hold_seat, self._topic, key, list(offered))
            try:
                if address := self._answer(answers, able, set(offered), line):
                    with _listed(address, self._working):
                        yield offered[address]
                    return
            finally:
                seat.release()
                del self._seats[key]

    def _answer(
        self, answers: SimpleQueue[str], able: Callable[[], list[Remote]], was: set[str], line: Line
    ) -> str | None:
        """None when the choice of workers has changed."""
        waited = 0
        while not line.stopped():
            with contextlib.suppress(Empty):
                return answers.get(timeout=_LOOK)
            if {one.address for one in able()} != was:
                return None
            if (waited := waited + 1) == 4:
                line.listen({"type": "action", "text": "waiting for a free worker"})
        raise Stopped

    def _seated(self, event: tuple[float, tuple[str, str]]) -> None:
        _, (key, address) = event
        if answers := self._seats.get(key):
            answers.put(address)

    def _some(self, able: Callable[[], list[Remote]], lack: str, line: Line) -> list[Remote]:
        """A worker that is being restarted gets as long as Dask gives any connection."""
        patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        deadline = time.monotonic() + patience
        while not (found := able()):
            if line.stopped():
                raise Stopped
            if time.monotonic() > deadline:
                raise Unreachable(f"the cluster at {self._connection.address} has {lack} left")
            time.sleep(_LOOK)
        return found


@contextlib.contextmanager
def _listed(address: str, among: list[str]) -> Iterator[None]:
    among.append(address)
    try:
        yield
    finally:
        among.remove(address)
