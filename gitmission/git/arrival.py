"""Find where a mission's work entered its base, however it was merged."""

from collections import Counter
from typing import NamedTuple

from gitmission.git import branch as branches
from gitmission.git import commits, work
from gitmission.git.repo import Repo
from gitmission.model.mission import Mission
from gitmission.model.record import Head


class Arrival(NamedTuple):
    commit: str
    """The first commit of the base that holds all of the work."""
    before: list[str]
    """The base as it was without the work, as far as history tells."""
    committer: str
    """Empty after a fast-forward, which leaves no name."""


def find(repo: Repo, head: Head, tip: str, base: str) -> Arrival | None:
    if repo.is_ancestor(tip, base):
        return _of_commit(repo, head, tip, base)
    forks = repo.ask("merge-base", "--all", tip, base).text.split()
    found = [f for f in work.find(repo, [base], forks, [head.id]) if f.mission == head.id]
    # A resolved conflict changes the content, but a squash or a rebase keeps the trailers.
    if found and (_holds(repo, found[0].commit, tip) or _names_all(repo, found, tip, base)):
        return Arrival(found[0].commit, [base], _committer(repo, found[0].commit))
    return None


def by_trailers(repo: Repo, mission: Mission, base: str) -> Arrival | None:
    """For a clone that lacks the mission's commits: the base names each landing on the record."""
    found = [
        f for f in work.find(repo, [base], [mission.head.start], []) if f.mission == mission.id
    ]
    landed = Counter({f.id: len(f.commits) for f in mission.features.values() if not f.merges})
    if found and landed <= Counter(f.feature for f in found):
        return Arrival(found[0].commit, [base], _committer(repo, found[0].commit))
    return None


def _of_commit(repo: Repo, head: Head, tip: str, base: str) -> Arrival:
    above = set(repo("rev-list", "--ancestry-path", f"{tip}..{base}").split())
    line = repo("rev-list", "--first-parent", "--parents", base, f"^{tip}").splitlines()
    holding = [row for row in map(str.split, line) if row[0] in above]
    if holding and holding[-1][1] != tip:
        commit, before, *_ = holding[-1]
        return Arrival(commit, [before], _committer(repo, commit))
    return Arrival(tip, foundations(repo, head, tip), "")


def starts(repo: Repo, head: Head, tip: str) -> list[str]:
    """Where the mission began. Until a feature has landed, its branch follows the base."""
    own = repo("rev-list", "--first-parent", tip, f"^{head.start}").split()
    marked = {f.commit for f in work.find(repo, [tip], [head.start], []) if f.mission == head.id}
    first = next((commit for commit in reversed(own) if commit in marked), None)
    return [head.start, f"{first}~" if first else tip]


def foundations(repo: Repo, head: Head, tip: str) -> list[str]:
    """The commits of the base that the mission's branch was built on, or has merged in."""
    rows = repo("rev-list", "--first-parent", "--parents", tip, f"^{head.start}").splitlines()
    return [*starts(repo, head, tip), *(parent for row in rows for parent in row.split()[2:])]


def all_foundations(repo: Repo, missions: list[Mission]) -> list[str]:
    """Of the missions whose work this clone has."""
    tips = [(mission.head, branches.last_known_tip(repo, mission)) for mission in missions]
    return [commit for head, tip in tips if tip for commit in foundations(repo, head, tip)]


def _holds(repo: Repo, commit: str, tip: str) -> bool:
    merged = commits.merge(repo, commit, tip)
    return not merged.conflicts and merged.tree == commits.tree_of(repo, commit)


def _names_all(repo: Repo, found: list[work.Found], tip: str, base: str) -> bool:
    """Whether each commit of the mission's own has turned up, by its trailer or its patch."""
    named = [f.feature for f in found if f.feature]
    accounted = {f.source for f in found}
    for own in work.find(repo, [tip], [base], []):
        if own.feature in named:
            named.remove(own.feature)  # a feature that landed twice must be named twice
            accounted.add(own.commit)
    return accounted.issuperset(repo("rev-list", "--no-merges", tip, f"^{base}").split())


def _committer(repo: Repo, commit: str) -> str:
    return repo("log", "-1", "--format=%cn <%ce>", commit, "--")
