"""Find where a mission's work entered its base, however it was merged."""

from typing import NamedTuple

from gitmission.git import commits, work
from gitmission.git.repo import Repo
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
    found = [f for f in work.find(repo, [base], [tip], [head.id]) if f.mission == head.id]
    # A resolved conflict changes the content, but a squash or a rebase keeps the trailers.
    if found and (_holds(repo, found[0].commit, tip) or _names_all(repo, found, tip, base)):
        return Arrival(found[0].commit, [base], _committer(repo, found[0].commit))
    return None


def _of_commit(repo: Repo, head: Head, tip: str, base: str) -> Arrival:
    above = set(repo("rev-list", "--ancestry-path", f"{tip}..{base}").split())
    line = repo("rev-list", "--first-parent", "--parents", base, f"^{tip}").splitlines()
    holding = [row for row in map(str.split, line) if row[0] in above]
    if holding and holding[-1][1] != tip:
        commit, before, *_ = holding[-1]
        return Arrival(commit, [before], _committer(repo, commit))
    own = repo("rev-list", "--first-parent", "--parents", tip, f"^{head.start}").splitlines()
    marked = {f.commit for f in work.find(repo, [tip], [head.start], []) if f.mission == head.id}
    rows = [row.split() for row in own]
    first = [parent for commit, parent, *_ in rows if commit in marked][-1:]
    return Arrival(tip, [head.start, *first, *(p for row in rows for p in row[2:])], "")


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
