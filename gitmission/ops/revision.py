"""Judge any revision by a record that may only have been fetched, as CI does."""

from typing import NamedTuple

from gitmission.errors import BadInput, Refused
from gitmission.git import arrival, commits, history, remote, work
from gitmission.git import branch as branches
from gitmission.git.record import Record
from gitmission.git.repo import Repo
from gitmission.model.document import nearest
from gitmission.model.mission import Branch, Mission
from gitmission.model.status import BlockerRow
from gitmission.model.text import listing
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.rules import merging


class Base(NamedTuple):
    name: str
    tips: list[str]


def newest_record(project: Project) -> Record:
    """The clone's own record, unless a fetched one is ahead of it."""
    repo, best = project.repo, project.record
    for ref, (tip, _) in repo.refs(f"refs/remotes/*/{repo.record_branch}").items():
        if (own := best.tip()) is None or (own != tip and repo.is_ancestor(own, tip)):
            best = Record(repo, ref)
    return best


def commit_of(project: Project, record: Record, target: str | None, known: list[str]) -> str:
    repo = project.repo
    if target in known:
        if not (tip := branches.last_known_tip(repo, record.load(target))):
            raise _unfetched(repo, f"the work of the mission {target}")
        return tip
    if not (commit := repo.commit_of(target or "HEAD")):
        raise BadInput(
            f"There is no mission or revision {target!r}{nearest(target or '', known)}.",
            "See the missions with: git mission list",
        )
    return commit


def _unfetched(repo: Repo, what: str) -> Refused:
    remotes = remote.names(repo)
    name = "origin" if "origin" in remotes or not remotes else remotes[0]
    deepen = "--unshallow " if history.is_shallow(repo) else ""
    return Refused(
        f"This clone lacks {what}, so the gate stays shut.",
        f"Fetch it with: git fetch {deepen}{name} '+refs/heads/*:refs/remotes/{name}/*'\n"
        "If the remote lacks it too, its author shares it with: git mission sync",
    )


def base_named(repo: Repo, name: str) -> Base:
    """The newest tip comes first."""
    tips = [ref.commit for ref in repo.refs(*branches.base_refs(name)).values()]
    if not (tips := tips or list(filter(None, [repo.commit_of(name)]))):
        raise _unfetched(repo, f"the base {name}")
    return Base(name, commits.independent(repo, *tips))


def default_base(repo: Repo) -> Base:
    name = remote.default_branch(repo)
    return base_named(repo, name) if name else Base("", [])


def likely_base(repo: Repo, record: Record, commit: str) -> Base:
    """The base of the newest mission whose work the commit holds, else the default branch."""
    every = [summary for summary in record.summaries() if summary["base"]]
    bases = {summary["id"]: summary["base"] for summary in every}
    unmerged = [summary["id"] for summary in find.unmerged(every)]
    default = default_base(repo)
    for found in work.find(repo, [commit], default.tips, []):
        if found.mission in unmerged:
            return base_named(repo, bases[found.mission])
    if default.tips or not every:
        return default
    return base_named(repo, bases[unmerged[-1]] if unmerged else every[-1]["base"])


def judge(
    repo: Repo, record: Record, commit: str, base: Base
) -> tuple[list[Mission], list[BlockerRow]]:
    if history.is_cut_off(repo, commit, base.tips):
        raise _unfetched(repo, f"the history of {commit[:8]}")
    every = record.summaries()
    unmerged = [s["id"] for s in find.unmerged(every) if s["state"] != "damaged"]
    in_play = [record.load(name) for name in unmerged]
    arrived = any(repo.is_ancestor(commit, tip) for tip in base.tips)
    # A commit of the base itself is judged by what it brought, and by what is still unmerged.
    known = [f"{commit}~"] if arrived else base.tips
    found = work.find(repo, [commit], known, unmerged, arrival.all_foundations(repo, in_play))
    for head in (mission.head for mission in in_play if arrived):
        found += [f for f in work.find(repo, [commit], [head.start], []) if f.mission == head.id]
    names = list(dict.fromkeys(f.mission for f in reversed(found)))
    if unknown := [name for name in names if name not in {s["id"] for s in every}]:
        raise _unfetched(repo, f"the record of the mission {listing(unknown)}")
    missions = [record.load(name) for name in names]
    facts = {m.id: _as_recorded(repo, m, commit, base) for m in missions if not m.head.merge}
    standing = [b for m in missions for b in merging.entry_blockers(m, facts.get(m.id))]
    if not arrived and facts and (paths := _unchecked(repo, commit, base, missions, facts)):
        message = f"{commit[:8]} is not the work that was checked: it differs in {listing(paths)}"
        step = f"put the change on mission/{names[-1]}, then: git mission run {names[-1]}"
        standing.append(BlockerRow(code="stale", message=message, next=step))
    return missions, standing


def _as_recorded(repo: Repo, mission: Mission, commit: str, base: Base) -> Branch | None:
    """The mission's branch as the record last saw it, whatever has become of that branch."""
    tip = mission.tip.commit if mission.tip else commit
    if not repo.commit_of(tip):
        raise _unfetched(repo, f"the branch of the mission {mission.id}")
    return branches.read(repo, mission, tip, [*base.tips, *arrival.starts(repo, mission.head, tip)])


def _unchecked(
    repo: Repo, commit: str, base: Base, missions: list[Mission], facts: dict[str, Branch | None]
) -> list[str]:
    """The files in which the commit is not simply the base plus the recorded work.

    Comparing content lets a forge's trial merge, a rebase and a squash pass, and no added change.
    """
    expected = commits.merge_base(repo, commit, *base.tips)
    for mission in missions:
        branch = facts.get(mission.id)
        tip = branch.tip if branch else branches.last_known_tip(repo, mission)
        if tip:
            tree = commits.merge(repo, expected, tip).tree
            expected = commits.commit(repo, tree, [expected, tip], "Expected\n")
    return commits.differing(repo, expected, commit)
