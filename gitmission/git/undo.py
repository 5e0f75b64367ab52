"""Revert commits without a worktree."""

from gitmission.git import commits
from gitmission.git.commits import Merged
from gitmission.git.repo import Repo


def reverted(repo: Repo, tree: str, landed: list[str]) -> Merged:
    """`tree` without the changes of these commits, which are given oldest first."""
    merged = Merged(tree, [])
    for commit in reversed(landed):
        # Two children of the commit make it the merge base, which git 2.38 cannot be told.
        now, before = (
            commits.commit(repo, side, [commit], "revert\n")
            for side in (merged.tree, f"{commit}~^{{tree}}")
        )
        if (merged := commits.merge(repo, now, before)).conflicts:
            break
    return merged
