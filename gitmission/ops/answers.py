"""Answers to read commands, kept for as long as the refs that they came from stand still."""

import json
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from gitmission.local import cache
from gitmission.model.names import mission_ref
from gitmission.ops.project import Project

T = TypeVar("T")


def _file(question: str) -> str:
    return f"answer-{os.fsencode(question).hex()[:200]}"


def recall(project: Project, question: str, bases: bool = True) -> Any:
    """The answer that was last given, if it still holds. Otherwise None.

    Without `bases`, it is given even though a base has moved since.
    """
    repo = project.repo
    if data := cache.read(repo.local, _file(question)):
        asked, patterns, seen, kept = json.loads(data)
        if not bases:
            ours = mission_ref("")
            patterns = [patterns[0], *(ref for ref in patterns if ref.startswith(ours))]
            seen = {ref: tip for ref, tip in seen.items() if ref in patterns}
        if (asked, patterns[0]) == (question, repo.record_ref) and _tips(project, patterns) == seen:
            return kept
    return None


def remembered(
    project: Project,
    question: str,
    answer: Callable[[], T],
    same: Callable[[T], list[str]] = lambda _: [],
) -> T:
    """`answer` gives plain data, and depends only on the record, the missions and their bases.

    `same` names other questions that have that answer.
    """
    if (kept := recall(project, question)) is not None:
        return cast(T, kept)
    repo = project.repo
    record = project.record.tip()
    patterns = _refs_in_play(project)
    seen = _tips(project, patterns)
    fresh = answer()
    questions = {question, *same(fresh)}
    if record and record == seen.get(repo.record_ref) and seen == _tips(project, patterns):
        for asked in questions:
            data = json.dumps([asked, patterns, seen, fresh])
            cache.write(repo.local, _file(asked), data.encode())
    return fresh


def _tips(project: Project, patterns: list[str]) -> dict[str, str]:
    return {name: ref.commit for name, ref in project.repo.refs(*patterns).items()}


def _refs_in_play(project: Project) -> list[str]:
    from gitmission.git.branch import base_refs
    from gitmission.local import marks

    patterns = [project.repo.record_ref, f"refs/remotes/*/{project.repo.record_branch}"]
    slipped = marks.slipped(project.repo.local)
    for summary in project.record.summaries():
        if summary["state"] != "merged" or summary["id"] in slipped:
            patterns += [mission_ref(summary["id"]), *base_refs(summary["base"])]
    return list(dict.fromkeys(patterns))
