"""One worker, as the deciding process sees it: what it has, and what must be carried there."""

import contextlib
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gitmission.engine.cluster.connection import Connection, Lost
from gitmission.engine.cluster.guest import CHUNK, Guest
from gitmission.engine.cluster.link import Hurry, Link, always
from gitmission.engine.cluster.luggage import Luggage
from gitmission.engine.site import Line, Stopped
from gitmission.git import bundles, replica
from gitmission.git.repo import Repo
from gitmission.model.job import AgentJob, AgentResult, CheckJob, CheckResult
from gitmission.model.names import new_id
from gitmission.model.settings import Settings

_RECENT = 16


@dataclass(frozen=True)
class Source:
    """What every worker is supplied from."""

    repo: Repo
    origin: replica.Origin
    landmarks: dict[str, str]
    luggage: Luggage


class Remote:
    def __init__(self, connection: Connection, address: str, source: Source) -> None:
        """Raises if the worker cannot be used."""
        source.luggage.require_safe_way(address)
        self.link = Link(connection, address, source.origin)
        self.address = address
        self._source, self._ask = source, self.link.ask
        self._has: dict[str, bool] = {}
        self._sending = threading.Lock()
        self._sent: list[str] = []

    def agents(self, names: list[str], settings: Settings) -> list[str]:
        """Those of them that it has."""
        if new := [name for name in names if name not in self._has]:
            found = self._ask(always, Guest.agents, new, settings)
            self._has |= {name: name in found for name in new}
        return [name for name in names if self._has[name]]

    def run(
        self, job: AgentJob | CheckJob, commits: list[str], line: Line
    ) -> AgentResult | CheckResult:
        with self._sending:
            self._supply(commits, line)
        if line.stopped():
            raise Stopped
        self._ask(line.stopped, Guest.start, job)
        while True:
            news = self._ask(line.stopped, Guest.news, job.task, line.stopped())
            for event in news.events:
                line.listen(event)
            if news.result:
                return news.result

    def stranded(self, prefix: str) -> dict[str, str]:
        return self._ask(always, Guest.stranded, prefix)

    @contextlib.contextmanager
    def fetched(self, branch: str, known: list[str], hurry: Hurry) -> Iterator[None]:
        """Bring a branch's commits here. The worker keeps it until the block has ended well."""
        name = new_id("bundle")
        if self._ask(hurry, Guest.bundle, name, branch, known):
            with self._scratch() as path:
                with path.open("wb") as file:
                    while file.write(self._ask(hurry, Guest.read, name, file.tell())) == CHUNK:
                        pass
                bundles.read(self._source.repo, path)
        yield
        self.forget(branch)

    def forget(self, branch: str) -> None:
        with contextlib.suppress(Lost):
            self._ask(always, Guest.forget, branch)

    def holdings(self) -> list[str]:
        return self._ask(always, Guest.holdings)

    def _supply(self, commits: list[str], line: Line) -> None:
        source = self._source
        first = not self._sent
        missing = [commit for commit in dict.fromkeys(commits) if commit not in self._sent]
        if not missing:
            return
        if first:
            with self._scratch() as path:
                source.luggage.pack(path)
                self._ask(line.stopped, Guest.take_files, self._upload(path, line))
        known, named = (self.holdings(), source.landmarks) if first else (self._sent[-_RECENT:], {})
        tags = [ref for ref in named if ref.startswith("refs/tags/")]
        missing += [commit for ref, commit in named.items() if not ref.startswith("refs/tags/")]
        with self._scratch() as path:
            anything = bundles.write(source.repo, path, [*missing, *tags], known)
            name = self._upload(path, line) if anything else None
        refs = {f"{replica.RECEIVED}/{commit}": commit for commit in missing}
        self._ask(line.stopped, Guest.take_commits, name, refs | named)
        self._sent += missing

    def _upload(self, path: Path, line: Line) -> str:
        name = new_id("upload")
        size = path.stat().st_size
        with path.open("rb") as file:
            while chunk := file.read(CHUNK):
                if line.stopped():
                    raise Stopped
                if size > CHUNK:
                    done = f"{file.tell() >> 20} of {size >> 20} MB"
                    line.listen({"type": "action", "text": f"sending {done} to {self.address}"})
                self._ask(line.stopped, Guest.write, name, chunk)
        return name

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self._source.repo.local) as folder:
            yield Path(folder) / "parcel"
