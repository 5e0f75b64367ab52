"""The first argument of every operation: a repository, who is calling, and where notes go."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gitmission.git.repo import Repo

if TYPE_CHECKING:
    from gitmission.git.record import Record
    from gitmission.git.writer import Writer
    from gitmission.local.tasks import Tasks
    from gitmission.model.record import Signature
    from gitmission.model.settings import Settings
    from gitmission.rules.secrets import Mask


class Project:
    """Its parts are imported on first use, so that a cached answer pays for none of them."""

    def __init__(
        self,
        path: str | Path = ".",
        agent: str | None = None,
        note: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`agent` names the agent that is calling, where it is no person. `note` gets progress."""
        self.repo = Repo.open(path)
        self.agent = agent
        self.note = note

    @cached_property
    def settings(self) -> "Settings":
        from gitmission.local import settings

        return settings.load(self.checkout)

    @property
    def checkout(self) -> Path:
        return self.repo.checkout

    @cached_property
    def record(self) -> "Record":
        """For reading. Use `writer` to change it."""
        return self.unguarded_writer

    @cached_property
    def unguarded_writer(self) -> "Writer":
        """For facts, such as a merge with plain git, which any caller may record. Even an agent."""
        from gitmission.git.writer import Writer

        return Writer(self.repo, self._mask)

    def _mask(self) -> "Mask":
        from gitmission.local import secrets

        return secrets.mask(self.checkout, self.settings, self.repo.pool, self.repo.config)

    @cached_property
    def writer(self) -> "Writer":
        """Refused to a mission's own agents. Whoever writes gets the hooks."""
        from gitmission.ops import hooks
        from gitmission.ops.caller import refuse_mission_agents

        refuse_mission_agents(self.repo)
        hooks.ensure(self)
        if not self.repo.pool.exists() and (self.repo.common / "worktrees").is_dir():
            from gitmission.git import pool

            pool.follow_move(self.repo)
        return self.unguarded_writer

    def require_writable(self) -> None:
        """Refuse now, before any work is done, what a write to the record would refuse later."""
        self.writer.writable_tip()

    @cached_property
    def tasks(self) -> "Tasks":
        from gitmission.local.tasks import Tasks

        return Tasks(self.repo.local)

    def signature(self, reason: str = "") -> "Signature":
        from gitmission.git import commits
        from gitmission.model.names import now
        from gitmission.model.record import Signature

        author = self.agent or commits.author(self.repo)
        return Signature(author=author, at=now(), reason=reason, agent=self.agent is not None)
