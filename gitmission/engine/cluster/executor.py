"""An executor that has each job done on a worker, and brings its work home."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gitmission.agents import registry
from gitmission.engine.cluster.connection import Connection, Lost, Unreachable
from gitmission.engine.cluster.luggage import Luggage
from gitmission.engine.cluster.remote import Remote, Source
from gitmission.engine.cluster.roster import Roster
from gitmission.engine.site import Line, Stopped
from gitmission.errors import BadInput, MissionError
from gitmission.git import bundles, replica
from gitmission.git.writer import Writer
from gitmission.model.job import AgentJob, AgentResult, CheckJob, CheckResult, Fault
from gitmission.model.mission import Mission
from gitmission.model.names import now, work_branch
from gitmission.model.record import Usage
from gitmission.model.settings import Settings
from gitmission.model.text import count, listing, one_line

MOST_LOSSES = 3
"""A job that has taken so many workers down with it is not given another."""


@contextlib.contextmanager
def connected(
    address: str,
    record: Writer,
    checkout: Path,
    settings: Settings,
    mission: Mission,
    note: Callable[[str], None],
) -> Iterator["Cluster"]:
    """Refuses a cluster on which the mission could not run."""
    repo, head = record.repo, mission.head
    landmarks = replica.landmarks(repo, head.base, head.start)
    if replica.uses_lfs(repo, landmarks[f"refs/heads/{head.base}"]):
        raise BadInput(
            "This project uses Git LFS, whose files cannot be carried to a worker.",
            f"Run it on this machine: git mission run {head.id}",
        )
    luggage = Luggage(checkout, settings, record.mask)
    luggage.require_safe_way(address)
    with contextlib.closing(Connection(address)) as connection:
        try:
            connection.require_our_versions(f"The scheduler at {address}", connection.on_scheduler)
            source = Source(repo, replica.origin_of(repo), landmarks, luggage)
            cluster = Cluster(connection, source, note)
        except (Unreachable, OSError):
            hint = "Start it again, or run without --cluster."
            raise MissionError(f"The scheduler at {address} was lost.", hint) from None
        yield cluster


class Cluster:
    def __init__(self, connection: Connection, source: Source, note: Callable[[str], None]) -> None:
        self._connection, self._repo, self._luggage = connection, source.repo, source.luggage
        self._note = note
        self._roster = Roster(connection, source, note)
        self._at_start = self._roster.muster()
        self._losses: Counter[str] = Counter()

    def begin(self, mission: Mission, jobs: int) -> None:
        """Fetch the work that an earlier run left on the workers. Needs the run lock."""
        room = sum(self._roster.room[remote.address] for remote in self._at_start)
        self._note(
            f"{count(len(self._at_start), 'worker')} with room for {count(room, 'agent')}; "
            f"running up to {jobs} (-j)"
        )
        if kept := self._luggage.left_behind:
            self._note(f"not sent, so workers use their own: {listing(kept)}")
        for remote in self._at_start:
            try:
                self._salvage(remote, mission)
            except (Lost, Unreachable, MissionError) as error:
                self._note(f"work left on {remote.address} stays there: {one_line(str(error))}")

    def _salvage(self, remote: Remote, mission: Mission) -> None:
        prefix = work_branch(mission.id, "")
        for spare, commit in remote.stranded(prefix).items():
            branch = spare.rpartition("@")[0]
            feature = mission.features.get(branch.removeprefix(prefix))
            if feature and feature.status == "done":
                remote.forget(spare)
                continue
            with remote.fetched(spare, remote.holdings(), lambda: False):
                kept = bundles.deliver(self._repo, commit, branch, spare)
            self._note(f"work that was left on {remote.address} is now on {kept}")

    def usable(self, agents: list[str], settings: Settings) -> list[str]:
        names = agents or registry.names(settings)
        sent = self._luggage.settings(settings)
        try:
            found = [name for name in names if self._roster.having(name, sent)]
        except Unreachable:
            found = names  # the attempt will meet the same, and pause the run
        if not found and not (agents and settings.wrap):
            raise BadInput(
                f"No worker of the cluster has the agent {' or '.join(names)}.",
                "Install it there, on the PATH of `dask worker`, or choose another with --agent.",
            )
        return (found or names) if agents else found[:1]

    def attempt(self, job: AgentJob, line: Line) -> AgentResult:
        started = now()
        heard = dict[str, Any]()

        def listen(event: dict[str, Any]) -> None:
            if event["type"] == "usage":  # spent, even if no result follows
                heard["usage"] = Usage.model_validate(event["usage"])
            line.listen(event)

        try:
            result = self._attempt(job, Line(listen, line.stopped))
        except (Stopped, Lost, Unreachable) as error:
            fault = self._fault(error, job.feature)
            return job.result(started, fault=fault, **heard)
        return result.model_copy(update={"started": started, "ended": now()})  # our clock

    def _attempt(self, job: AgentJob, line: Line) -> AgentResult:
        settings = self._luggage.settings(job.settings)
        earlier = job.resume.worktree.partition(" ")[0] if job.resume else ""

        def able() -> list[Remote]:
            """A session can be resumed only where it ran, which is worth no waiting."""
            found = self._roster.having(job.agent, settings)
            found = found or (self._roster.present() if settings.wrap else [])
            return [r for r in found if r.address == earlier and self._roster.has_room(r)] or found

        # On the worker each attempt has a branch of its own, so none can disturb a later one.
        spare = job.branch and f"{job.branch}@{job.task}"
        with self._roster.seat(able, job.agent, line) as remote:
            line.listen({"type": "action", "text": f"starting on {remote.address}"})
            changed = {"settings": settings, "branch": spare} | _places_on(remote, job)
            sent = job.model_copy(update=changed)
            result = remote.run(sent, [job.base, job.start], line)
        assert isinstance(result, AgentResult)
        if job.branch and spare and result.work:
            with remote.fetched(spare, [job.base, job.start], line.stopped):
                bundles.deliver(self._repo, result.work.commit, job.branch, spare)
        kept = f"{result.kept} on {remote.address}"
        return result.model_copy(
            update={"worktree": f"{remote.address} {result.worktree}", "kept": kept}
        )

    def check(self, job: CheckJob, line: Line) -> CheckResult:
        sent = job.model_copy(update={"settings": self._luggage.settings(job.settings)})
        while True:
            try:
                with self._roster.checker(line) as remote:
                    result = remote.run(sent, [job.commit, *filter(None, [job.alone])], line)
            except (Stopped, Lost, Unreachable) as error:
                fault = self._fault(error, f"the checks on {job.commit[:8]}")
                if line.stopped() or fault.kind == "unreachable":
                    return CheckResult(fault=fault)
                self._note(f"{fault.message}; the checks start again")
            else:
                assert isinstance(result, CheckResult)
                return result

    def _fault(self, error: Exception, job: str) -> Fault:
        if isinstance(error, Stopped):
            return Fault.stopped()
        try:
            self._connection.workers()  # with the scheduler, every worker seems lost
        except Unreachable as cause:
            error = cause
        if isinstance(error, Unreachable):
            return Fault(kind="unreachable", message=str(error))
        self._losses[job] += 1
        if self._losses[job] < MOST_LOSSES:
            return Fault(kind="stopped", message=str(error))
        return Fault(kind="unreachable", message=f"{MOST_LOSSES} workers were lost with {job}")


def _places_on(remote: Remote, job: AgentJob) -> dict[str, Any]:
    """Here a worktree is known by its worker's address and its path. There, by its path alone."""
    prefix = f"{remote.address} "
    resume = job.resume
    return {
        "resume": resume.model_copy(update={"worktree": resume.worktree.removeprefix(prefix)})
        if resume and resume.worktree.startswith(prefix)
        else None,
        "spared": [path.removeprefix(prefix) for path in job.spared if path.startswith(prefix)],
    }
