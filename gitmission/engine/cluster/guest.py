"""A run's stay on one worker: its clone, its files and its jobs. `Remote` calls these methods."""

import contextlib
import tarfile
import threading
import time
from collections.abc import Callable

from gitmission.agents import registry
from gitmission.engine.cluster import sweep
from gitmission.engine.cluster.errand import Errand, News
from gitmission.engine.cluster.luggage import personal_agents
from gitmission.errors import BadInput
from gitmission.git import bundles, commits, replica
from gitmission.git.repo import Repo
from gitmission.local import places, secrets
from gitmission.model.job import AgentJob, CheckJob
from gitmission.model.settings import AgentSettings, Settings

CHUNK = 8 * 1024 * 1024


class Guest:
    def __init__(self, key: str, origin: replica.Origin, wanted: Callable[[], bool]) -> None:
        """`wanted` says whether the run is still there."""
        git_dir = replica.ensure(origin)
        self._folder = git_dir.parent / key
        self.repo = Repo(places.private(self._folder / "checkout"), git_dir, git_dir)
        self.wanted = wanted
        self._errands: dict[str, tuple[Errand, threading.Thread]] = {}
        self.stay = threading.Thread(target=self._stay)
        self.stay.start()

    def _stay(self) -> None:
        with sweep.assured(self.repo):
            while self.wanted():
                time.sleep(0.2)
            for _, thread in list(self._errands.values()):
                thread.join()

    def agents(self, names: list[str], settings: Settings) -> list[str]:
        """Those of them that can run here."""
        settings = _with_own_env(settings)
        found = []
        for name in names:
            with contextlib.suppress(BadInput):  # a plugin that only other machines have
                if registry.installed(name, settings):
                    found.append(name)
        return found

    def holdings(self) -> list[str]:
        return replica.holdings(self.repo)

    def write(self, name: str, chunk: bytes) -> None:
        with (self._folder / name).open("ab") as file:
            file.write(chunk)

    def read(self, name: str, offset: int) -> bytes:
        """A chunk that is not full is the last."""
        with (self._folder / name).open("rb") as file:
            file.seek(offset)
            chunk = file.read(CHUNK)
        if len(chunk) < CHUNK:
            (self._folder / name).unlink()
        return chunk

    def take_files(self, name: str) -> None:
        with tarfile.open(self._folder / name) as tar:
            tar.extraction_filter = lambda member, _: member  # its sender runs code here anyway
            tar.extractall(self.repo.top)
        (self._folder / name).unlink()

    def take_commits(self, name: str | None, refs: dict[str, str]) -> None:
        if name:
            bundles.read(self.repo, self._folder / name)
            (self._folder / name).unlink()
        commits.set_refs(self.repo, refs)

    def start(self, job: AgentJob | CheckJob) -> None:
        settings = _with_own_env(job.settings)
        mask = secrets.mask(self.repo.top, settings, self.repo.pool)
        errand = Errand(mask, lambda: not self.wanted())
        job = job.model_copy(update={"settings": settings})
        thread = threading.Thread(target=errand.run, args=(self.repo, job))
        thread.start()
        self._errands[job.task] = errand, thread

    def news(self, task: str, stop: bool) -> News:
        news = self._errands[task][0].news(stop)
        if news.result:
            del self._errands[task]
        return news

    def stranded(self, prefix: str) -> dict[str, str]:
        """The branches of attempts whose work nobody fetched, with their commits."""
        # A Repo of its own: the secrets that are known are cached for each Repo, and those in
        # the run's files, which have yet to arrive, must count later.
        sweep.sweep(Repo(self.repo.top, self.repo.git_dir, self.repo.common))
        return {
            name.removeprefix("refs/heads/"): ref.commit
            for name, ref in self.repo.refs(f"refs/heads/{prefix}").items()
            if not ref.checked_out_in
        }

    def bundle(self, name: str, branch: str, known: list[str]) -> bool:
        return bundles.write(self.repo, self._folder / name, [f"refs/heads/{branch}"], known)

    def forget(self, branch: str) -> None:
        commits.set_refs(self.repo, {f"refs/heads/{branch}": ""})


def _with_own_env(settings: Settings) -> Settings:
    """Each agent gets the variables that this machine's own config.yaml gives it."""
    agents = dict(settings.agents)
    for name, own in personal_agents().items():
        sent = agents.get(name, AgentSettings())
        agents[name] = sent.model_copy(update={"env": own.env | sent.env})
    return settings.model_copy(update={"agents": agents})
