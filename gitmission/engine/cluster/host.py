"""What Dask calls on a worker."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from distributed import Status, Worker, get_worker

from gitmission.engine.cluster.connection import Lost
from gitmission.engine.cluster.guest import Guest
from gitmission.git.replica import Origin

_guests: dict[str, Guest] = {}
_threads = ThreadPoolExecutor(4096)  # each running job keeps one waiting for news

# Dask would log a line for each call, which is two a second for each job.
logging.getLogger("distributed.worker").addFilter(lambda line: line.args != ("call_guest",))


def hold_seat(topic: str, key: str) -> None:
    """The Dask task of an agent: it takes up one of the worker's threads until it is released.

    The job itself is started by a call. As a task, Dask would run it again by itself when a worker
    is lost, and a check would have to wait for some agent to end.
    """
    worker = get_worker()
    worker.log_event(topic, (key, worker.address))
    while _open(worker) and getattr(worker.state.tasks.get(key), "state", "") == "executing":
        time.sleep(0.05)


async def admit_guest(key: str, origin: Origin, dask_worker: Worker) -> object:
    """`key` names a value that the run has put here. Dask drops it when the run is gone."""

    def admit() -> None:
        for earlier in [name for name, guest in list(_guests.items()) if not guest.wanted()]:
            if guest := _guests.pop(earlier, None):
                guest.stay.join()
        _guests[key] = Guest(key, origin, lambda: _open(dask_worker) and key in dask_worker.data)

    return await _outcome(admit)


async def call_guest(key: str, method: Callable[..., object], args: tuple[Any, ...]) -> object:
    guest = _guests.get(key)
    if not (guest and guest.wanted()):
        return Lost()
    outcome = await _outcome(lambda: method(guest, *args))
    return outcome if guest.wanted() else Lost()


async def _outcome(work: Callable[[], object]) -> object:
    """An error is returned. If it were raised, Dask would log the arguments, secrets and all."""
    try:
        return await asyncio.wrap_future(_threads.submit(work))
    except Exception as error:
        return error


def _open(worker: Worker) -> bool:
    return worker.status not in (Status.closing, Status.closed, Status.failed)
