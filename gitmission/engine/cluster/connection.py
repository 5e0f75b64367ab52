"""The connection to a Dask scheduler. No wait on it outlasts the scheduler."""

import asyncio
import concurrent.futures
import contextlib
import logging
import pkgutil
import warnings
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from distributed import Client
from distributed.client import ClosedClientError
from distributed.versions import VersionMismatchWarning

from gitmission.errors import BadInput, MissionError
from gitmission.model.text import one_line

T = TypeVar("T")

CONNECTING = 5.0
GLANCE = 0.1
_LOGGERS = ("asyncio", "distributed", "distributed.client", "tornado", "tornado.application")
_PACKAGES = ("gitmission", "distributed")


class Lost(Exception):
    """A worker is gone, or does not answer."""


class Unreachable(Exception):
    """The scheduler is gone, or has no worker left that could do the job."""


class Connection:
    def __init__(self, address: str) -> None:
        for name in _LOGGERS:  # they log a traceback for each loss
            logger = logging.getLogger(name)
            logger.handlers = [logging.NullHandler()]
            logger.propagate = False
        warnings.simplefilter("ignore", VersionMismatchWarning)
        self.address = address
        try:
            self.client: Any = Client(address, timeout=CONNECTING, set_as_default=False)
        except Exception as error:
            raise BadInput(
                f"Cannot reach a Dask scheduler at {address}: {_cause(error)}",
                "Give the address that `dask scheduler` prints (for tls://, Dask's configuration "
                "must name the certificates), or use this machine alone: git mission run",
            ) from None

    def close(self) -> None:
        """The scheduler then drops all that we asked for, and so do its workers."""
        with contextlib.suppress(Exception):
            self.client.close(timeout=2)

    def wait(self, call: Callable[[], Awaitable[T]], watch: Callable[[], None] = lambda: None) -> T:
        """Make a call of the client's. `watch` gives up on it by raising."""

        async def on_its_loop() -> T:
            return await call()

        self._require_scheduler()
        pending = asyncio.run_coroutine_threadsafe(on_its_loop(), self.client.loop.asyncio_loop)
        try:
            while not concurrent.futures.wait([pending], GLANCE).done:
                self._require_scheduler()
                watch()
            return pending.result()
        finally:
            pending.cancel()

    def workers(self) -> dict[str, int]:
        """Each worker's address, and how many agents it has room for."""
        try:
            return dict(self.wait(self.client.nthreads))
        except OSError:
            raise self._gone() from None

    def require_our_versions(self, who: str, run: Callable[..., Any]) -> None:
        """`run` calls a function there. It is given none of ours, which may be missing."""
        for package in _PACKAGES:
            ours = pkgutil.resolve_name(name := f"{package}:__version__")
            try:
                theirs = f"{package} {run(pkgutil.resolve_name, name)}"
            except ImportError:
                theirs = f"no {package}"
            if theirs != f"{package} {ours}":
                raise MissionError(
                    f"{who} has {theirs}, and this machine has {package} {ours}.",
                    f"Install {package} {ours} there from the same source, and start it again.",
                )

    def submit(
        self, function: Callable[[str, str], None], topic: str, key: str, to: list[str]
    ) -> Any:
        try:
            return self.client.submit(function, topic, key, key=key, workers=to)
        except ClosedClientError:
            raise self._gone() from None

    def on_scheduler(self, function: Callable[..., object], *args: object) -> Any:
        return self.wait(lambda: self.client.run_on_scheduler(function, *args))

    def _require_scheduler(self) -> None:
        if self.client.status != "running":
            raise self._gone()

    def _gone(self) -> Unreachable:
        return Unreachable(f"the scheduler at {self.address} was lost")


def _cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    return one_line(str(error).rpartition(">: ")[2]) or f"no answer in {CONNECTING:g} s"
