"""The worktree in which a person builds a feature. It is never lent to an agent."""

from collections.abc import Callable
from pathlib import Path

from gitmission.agents.transcript import on_action
from gitmission.engine.briefing import Briefer
from gitmission.engine.checks import setup_fault
from gitmission.engine.prompts import Prompts
from gitmission.engine.site import Line, Site
from gitmission.git import pool
from gitmission.git.record import Record
from gitmission.git.repo import Repo
from gitmission.git.worktree import Tenancy, Worktree, kept_folder
from gitmission.local import ports
from gitmission.model.job import CheckJob, Work
from gitmission.model.mission import Mission
from gitmission.model.names import new_id, work_branch
from gitmission.model.settings import Settings
from gitmission.model.text import listing
from gitmission.rules.draft import digest


class Desk:
    """While it is in use its slot has no lock file, so nothing takes it for an idle one."""

    def __init__(self, repo: Repo, mission: str, feature: str) -> None:
        self.repo, self.mission, self.feature = repo, mission, feature
        self.branch = work_branch(mission, feature)
        self.path = repo.pool / f"taken-{feature}-{digest(mission)[:6]}"
        self._slot = pool.Slot(repo, self.path)

    @property
    def in_use(self) -> bool:
        tenancy = self._slot.tenancy()
        return bool(tenancy and tenancy.branch and Worktree.find(self.repo, self.path))

    @property
    def kept(self) -> str:
        """Where the secret files that were handed in are."""
        tenancy = self._slot.tenancy()
        return str(kept_folder(self.repo, tenancy.task if tenancy else ""))

    def open(
        self, mission: Mission, tip: str, settings: Settings, note: Callable[[str], None]
    ) -> None:
        """Check out the tip with the feature's earlier work, prepared as for an agent."""
        briefer = Briefer(self.repo, Record(self.repo), Prompts(self.repo.top))
        told = briefer.worker(mission, mission.features[self.feature], tip)
        task = new_id("p")
        base = told["base"]
        start = told["start"]
        conflicts = told["conflicts"]
        job = CheckJob(
            task=task, settings=settings, mission=self.mission, commit=start, commands=[]
        )
        tenancy = Tenancy(
            task=task, base=base, start=start, branch=self.branch, conflicts=conflicts
        )
        line = Line(on_action(lambda text: note(f"setting up: {text}")))
        self._slot.lock.path.unlink(missing_ok=True)
        with ports.lease(self.path) as port:
            if broken := Site(self._slot, port, job, line).prepare(tenancy):
                note(setup_fault(broken).message)
        if conflicts:
            note(f"there are conflicts to resolve in {listing(conflicts)}")

    def leave_out(self, file: Path) -> None:
        """If this file is in the worktree, it is no part of the work."""
        file = file.resolve()
        top = self.path.resolve()
        tenancy = self._slot.tenancy()
        if tenancy and file.is_relative_to(top):
            copied = [*tenancy.copied, str(file.relative_to(top))]
            self._slot.move_in(tenancy.model_copy(update={"copied": copied}))

    def collect(self, tip: str) -> tuple[str, Work]:
        """Commit what is there, and leave it for its owner to go on with. Gives its base too."""
        tenancy = self._slot.tenancy()
        worktree = Worktree.find(self.repo, self.path)
        assert tenancy and worktree
        worktree.conclude_merge()
        # What they have merged from the mission's branch since is not their change.
        met = worktree.merge_base(tip)
        if met and self.repo.is_ancestor(tenancy.base, met):
            tenancy = tenancy.model_copy(update={"base": met})
        work = worktree.keep_work(tenancy)
        worktree.return_to(self.branch)
        return tenancy.base, work

    def close(self) -> None:
        """Keep what is there on the feature's branch, and let `clean` have the folder."""
        if self.in_use:
            self._slot.move_out()
            self._slot.lock.path.touch()
