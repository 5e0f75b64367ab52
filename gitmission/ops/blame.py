"""`blame`: from a file's lines to the features that wrote them, and why."""

import os
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from gitmission.errors import BadInput
from gitmission.git import history
from gitmission.git.history import Blamed
from gitmission.model.mission import Mission
from gitmission.model.names import mission_branch
from gitmission.model.record import Account, Feature
from gitmission.model.status import AssertionRow
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.rules.status import assertion_rows

Source = tuple[str | None, list[str]]
"""A mission, and the features that may have written a line: one, wherever that is known."""


class BlamedLine(TypedDict):
    line: int
    text: str
    commit: str
    mission: str | None
    feature: str | None
    candidates: list[str]
    """After a squash whose commits are gone: the several features that changed the file."""


class Story(TypedDict):
    """Why a feature wrote what it did."""

    mission: str
    id: str
    description: str
    summary: str
    commits: list[str]
    handoffs: list[dict[str, Any]]
    """For each landing, the `path` and the fields of its `Account`."""
    assertions: list[AssertionRow]
    fixes: list[str]


class Blame(TypedDict):
    file: str
    lines: list[BlamedLine]
    features: list[Story]


def blame(
    project: Project, file: str | Path, revision: str | None = None, ranges: Sequence[str] = ()
) -> Blame:
    """`file` is absolute, or relative to the top of the checkout. `ranges` are as for `-L`."""
    repo = project.repo
    commit = revision and repo.commit_of(revision)
    if revision and not commit:
        raise BadInput(f"There is no revision {revision!r}.", "See the branches with: git branch")
    full = repo.top / file
    path = os.path.relpath(full.parent.resolve() / full.name, repo.top)
    if not (commit or os.path.lexists(full)):
        commit = _only_holder(project, path)
    blamed = history.blame(repo, path, commit, ranges)
    tracer = _Tracer(project, list({row.commit for row in blamed}))
    sources = [tracer.source(row) for row in blamed]
    named = {(mission, name): None for mission, names in sources for name in names}
    return Blame(
        file=path,
        lines=[
            BlamedLine(
                line=row.line,
                text=row.text,
                commit=row.commit,
                mission=mission,
                feature=names[0] if len(names) == 1 else None,
                candidates=names if len(names) > 1 else [],
            )
            for row, (mission, names) in zip(blamed, sources, strict=True)
        ],
        features=[
            _story(project, owner, owner.features[name])
            for mission, name in named
            if (owner := tracer.missions.get(mission or "")) and name in owner.features
        ],
    )


def _only_holder(project: Project, path: str) -> str | None:
    """The branch of the one unmerged mission that has this file."""
    branches = [mission_branch(s["id"]) for s in find.unmerged(find.summaries(project))]
    holders = [b for b in branches if project.repo.reader.ids(f"refs/heads/{b}:{path}")[0]]
    if len(holders) != 1:
        return None
    project.note(f"{path} is not in this checkout; showing it as it is on {holders[0]}")
    return project.repo.branch_tip(holders[0])


class _Tracer:
    def __init__(self, project: Project, commits: list[str]) -> None:
        self.project, repo = project, project.repo
        readable = [s["id"] for s in find.summaries(project) if s["state"] != "damaged"]
        self.missions = {name: project.record.load(name) for name in readable}
        self.landed: dict[str, Source] = {
            commit: (mission.id, [feature.id])
            for mission in self.missions.values()
            for feature in mission.features.values()
            for commit in feature.commits
        }
        self.squashed: dict[str, str] = {}
        for commit, named in history.named_features(repo, commits).items():
            if len(named) == 1:  # a rebase or a cherry-pick keeps the trailers
                self.landed.setdefault(commit, (named[0][0], [named[0][1]]))
            elif named and named[0][0] in self.missions:
                self.squashed[commit] = named[0][0]
        for mission in self.missions.values():
            merge, tip = mission.head.merge, mission.tip
            if not (merge and tip and merge.commit in commits):
                continue
            if not repo.is_ancestor(tip.commit, merge.commit):
                self.squashed[merge.commit] = mission.id
        self._before_squash = cache(self._trace_squash)

    def source(self, row: Blamed) -> Source:
        if row.commit in self.landed or row.commit not in self.squashed:
            return self.landed.get(row.commit, (None, []))
        by_line, by_file = self._before_squash(row.commit, row.path)
        return by_line.get(row.line_there) or (self.squashed[row.commit], by_file)

    def _trace_squash(self, commit: str, path: str) -> tuple[dict[int, Source], list[str]]:
        """The features of its lines while we have the commits, and those that changed the file."""
        repo, mission = self.project.repo, self.missions[self.squashed[commit]]
        accounts = _landings(self.project, mission, list(mission.features.values()))
        by_file = list(dict.fromkeys(a.feature for a in accounts if path in a.changed))
        if not (mission.tip and repo.reader.ids(f"{mission.tip.commit}:{path}")[0]):
            return {}, by_file
        before, after = (history.blame(repo, path, at) for at in (mission.tip.commit, commit))
        old, new = ([row.text for row in rows] for rows in (before, after))
        same = SequenceMatcher(None, old, new).get_matching_blocks()
        return {
            start + n + 1: source
            for first, start, size in same
            for n in range(size)
            if (source := self.landed.get(before[first + n].commit))
        }, by_file


def _landings(project: Project, mission: Mission, features: list[Feature]) -> list[Account]:
    landed = [(f.id, a.task) for f in features for a in f.attempts if a.result == "landed"]
    return project.record.accounts(mission.id, landed)


def _story(project: Project, mission: Mission, feature: Feature) -> Story:
    tree = mission.tip.tree if mission.tip else ""
    return {
        "mission": mission.id,
        "id": feature.id,
        "description": feature.description,
        "summary": feature.summary,
        "commits": feature.commits,
        "handoffs": [
            {"path": f"{mission.id}/{account.path}", **account.model_dump(mode="json")}
            for account in _landings(project, mission, [feature])
        ],
        "assertions": assertion_rows(mission, mission.assertions_of(feature), tree),
        "fixes": [item.description for item in mission.items.values() if item.fix == feature.id],
    }
