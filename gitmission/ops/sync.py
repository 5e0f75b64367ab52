"""`sync`: share the record and each mission's branch through a remote."""

from functools import partial
from typing import TypedDict

from gitmission.errors import Refused
from gitmission.git import branch as branches
from gitmission.git import commits, history, record_merge
from gitmission.git.commits import Move
from gitmission.git.remote import Remote
from gitmission.git.writer import CheckedOut
from gitmission.local import runs
from gitmission.local.marks import Marks
from gitmission.model.mission import Mission
from gitmission.model.names import mission_branch, now
from gitmission.model.text import listing
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.rules import conflicts, files

TRIES = 6


class Trouble(TypedDict):
    mission: str | None
    message: str
    next: str


class Synced(TypedDict):
    remote: str
    received: list[str]
    """Branches that moved here."""
    sent: list[str]
    problems: list[Trouble]
    """What a person has to settle. All else was shared."""


def sync(project: Project, remote: str | None = None, push: bool = True) -> Synced:
    """Fetch, merge and push. Nothing is forced, and no attempt's branch leaves this clone."""
    project.require_writable()
    other = Remote(project.repo, remote)
    result = Synced(remote=other.name, received=[], sent=[], problems=[])
    for _ in range(TRIES):
        project.note(f"fetching from {other.name}")
        if _Exchange(project, other, other.branches(), result).go(push):
            return result
        project.note(f"{other.name} moved meanwhile; merging again")
    raise Refused(
        f"{other.name} moved each time before the push. Nothing here is lost.",
        f"When it is quieter, run: git mission sync {other.name}",
    )


def take_in_fetched(project: Project, remote: Remote) -> None:
    """The merging half of `sync`, from what git has fetched already. It asks the remote nothing."""
    prefix = remote.tracking("")
    theirs = {name.removeprefix(prefix): r.commit for name, r in project.repo.refs(prefix).items()}
    result = Synced(remote=remote.name, received=[], sent=[], problems=[])
    _Exchange(project, remote, theirs, result).go(push=False)


class _Exchange:
    """One fetch, merge and push."""

    def __init__(
        self, project: Project, remote: Remote, theirs: dict[str, str], result: Synced
    ) -> None:
        self.project, self.remote, self.result = project, remote, result
        self.repo, self.writer = project.repo, project.unguarded_writer
        self.shared = Marks(self.repo.local / "shared")
        self.theirs = theirs
        result["problems"].clear()

    def go(self, push: bool) -> bool:
        record = self.repo.record_branch
        self._fetch([record, *(b for b in self.theirs if b.startswith(mission_branch("")))])
        if tip := self.theirs.get(record):
            self._note_received(
                record, record_merge.take_in(self.writer, tip, self.remote.name, self.theirs)
            )
        self._fetch([summary["base"] for summary in find.unmerged(self.writer.summaries())])
        for summary in find.unmerged(self.writer.summaries()):
            if summary["state"] != "damaged" and mission_branch(summary["id"]) not in self.theirs:
                self._follow_record(self.writer.load(summary["id"]))
        outgoing: dict[str, str | None] = {}
        for summary in find.unmerged(find.summaries(self.project)):
            if summary["state"] != "damaged":
                outgoing[mission_branch(summary["id"])] = self._mission(summary["id"])
        outgoing[record] = self.writer.tip()
        new = {b: t for b, t in outgoing.items() if push and t and t != self.theirs.get(b)}
        return self._push(
            {branch: tip for branch, tip in new.items() if self._free_of_secrets(branch, tip)}
        )

    def _fetch(self, names: list[str]) -> None:
        self.theirs |= self.remote.fetch({b: self.theirs[b] for b in names if b in self.theirs})

    def _note_received(self, branch: str, moved: bool) -> None:
        if moved and branch not in self.result["received"]:
            self.result["received"].append(branch)

    def _problem(self, mission: str | None, message: str, step: str) -> None:
        self.result["problems"].append(Trouble(mission=mission, message=message, next=step))

    def _follow_record(self, mission: Mission) -> None:
        """Its branch may have moved on, been merged and been deleted since we last looked."""
        branch = mission_branch(mission.id)
        ours = self.repo.branch_tip(branch)
        last = mission.tip and self.repo.commit_of(mission.tip.commit)
        bases = branches.base_tips(self.repo, mission.head)
        if not (ours and last) or ours == last or not self.repo.is_ancestor(ours, last):
            return
        if any(self.repo.is_ancestor(last, base) for base in bases):
            with self.writer.lock():
                self._move(mission.id, Move(f"refs/heads/{branch}", last, ours))

    def _was_there(self, branch: str, tip: str | None) -> bool:
        """Whether the remote once had this tip, from `sync` or from a plain push."""
        pushed = self.repo.ref_tip(self.remote.tracking(branch))
        return bool(tip) and (pushed == tip or (self.remote.name, branch, tip) in self.shared)

    def _mission(self, name: str) -> str | None:
        """Merge its branch, and name its conflicts. Returns the commit to push, if any."""
        mission = self.writer.load(name)
        branch = mission_branch(name)
        tip = self.repo.branch_tip(branch)
        if mission.head.state == "cancelled":
            return None
        if theirs := self.theirs.get(branch):
            self.shared.add([(self.remote.name, branch, theirs)])
            tip = self._merge_branch(mission, theirs)
        elif self._was_there(branch, tip) and (
            mission.head.state == "complete" or branches.unfetched(self.repo, mission)
        ):
            self._problem(
                name,
                f"{branch} was deleted on {self.remote.name}, and was not pushed again.",
                f"if it was merged, git mission merge {name} --already REV; "
                f"if not, git push {self.remote.name} {branch}, from the clone that ran it",
            )
            return None
        for item, sides in conflicts.open_divergences(mission).items():
            if tip and all(self.repo.is_ancestor(side, tip) for side in sides):
                self.writer.update(name, partial(conflicts.converged, name=item))
        for found in self.writer.load(name).open_items():
            if found.kind == "conflict":
                self._problem(name, f"{found.id}: {found.description}", f"git mission items {name}")
        return tip

    def _merge_branch(self, mission: Mission, theirs: str) -> str | None:
        repo = self.repo
        branch = mission_branch(mission.id)
        with self.writer.lock():
            ours = repo.branch_tip(branch)
            if ours and repo.is_ancestor(theirs, ours):
                return ours
            if ours and not repo.is_ancestor(ours, theirs):
                # A merge after a rebase would bring back the commits that it replaced.
                if self._was_there(branch, ours) and self._is_whole(mission, theirs):
                    return self._move(mission.id, Move(f"refs/heads/{branch}", theirs, ours))
                if history.once_held(repo, branch, theirs):
                    self._rewritten_here(mission.id, branch)
                    return None
            new, clashing = self._joined(branch, ours, theirs)
            if not clashing:
                return self._move(mission.id, Move(f"refs/heads/{branch}", new, ours))
        tips = (ours or "", theirs)
        remote = self.remote.name
        self.writer.update(
            mission.id, lambda m: conflicts.diverged(m, tips, remote, clashing, now())
        )
        return None

    def _is_whole(self, mission: Mission, tip: str) -> bool:
        facts = branches.read(self.repo, mission, tip)
        return bool(facts and not facts.lost)

    def _rewritten_here(self, name: str, branch: str) -> None:
        remote = self.remote.name
        self._problem(
            name,
            f"{branch} was rewritten here after {remote} got it, and was not pushed.",
            f"git push --force-with-lease {remote} {branch}; "
            f"or, to keep both, merge {remote}/{branch} into it",
        )

    def _joined(self, branch: str, ours: str | None, theirs: str) -> tuple[str, list[str]]:
        """A commit that holds both, or else the files in which they conflict."""
        if ours is None or self.repo.is_ancestor(ours, theirs):
            return theirs, []
        tree, clashing = commits.merge(self.repo, ours, theirs)
        if clashing:
            return ours, clashing
        message = f"Merge {branch} from {self.remote.name}\n"
        return commits.commit(self.repo, tree, [theirs, ours], message, shared=True), []

    def _move(self, name: str, move: Move) -> str | None:
        try:
            self.writer.writable_tip([move])
        except CheckedOut as error:
            self._problem(name, error.message, "`git switch -` there, then git mission sync")
            return None
        commits.move(self.repo, [move], f"sync with {self.remote.name}")
        runs.ring(self.repo.local)
        self._note_received(mission_branch(name), True)
        return move.new

    def _free_of_secrets(self, branch: str, tip: str) -> bool:
        """For a mission's branch or the record. What it finds is named among the problems."""
        added = self.remote.unseen_files(tip, list(self.theirs.values()))
        if branch == self.repo.record_branch:  # a feature may well be called `secrets`
            added = {path.partition("/artifacts/")[2]: commit for path, commit in added.items()}
        copied = files.matching(tuple(self.project.settings.copy_files), list(added))
        secret = {p: f"{p} (commit {added[p]})" for p in added if p in copied or files.is_secret(p)}
        if branch != self.repo.record_branch:  # what files hold counts too
            facts = branches.read(self.repo, self.writer.load(branch.partition("/")[2]), tip)
            secret = {path: path for path in (facts.leaks if facts else ())} | secret
        if secret:
            where = listing(list(secret.values()))
            self._problem(
                branch.partition("/")[2] or None,
                f"{branch} was not pushed: its history holds {where}, which may be secret.",
                f"take that out of the history with git rebase -i; if it is no secret, "
                f"git push {self.remote.name} {branch}",
            )
        return not secret

    def _push(self, tips: dict[str, str]) -> bool:
        if not tips:
            return True
        self.project.note(f"pushing to {self.remote.name}")
        if pushed := self.remote.push(tips):
            self.result["sent"] = list(tips)
            self.shared.add((self.remote.name, branch, tip) for branch, tip in tips.items())
        return pushed
