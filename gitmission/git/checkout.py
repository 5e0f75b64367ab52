"""The user's checkouts: look at one, move a branch that it may hold, and undo a refused move."""

import os
from pathlib import Path

from gitmission.errors import GitFailed, Refused
from gitmission.git.repo import Git, Repo

# The file that shows an operation to be under way, and the command that gives it up.
_OPERATIONS = {
    "rebase-apply/applying": "git am --abort",
    "rebase-apply": "git rebase --abort",
    "rebase-merge": "git rebase --abort",
    "MERGE_HEAD": "git merge --abort",
    "CHERRY_PICK_HEAD": "git cherry-pick --abort",
    "REVERT_HEAD": "git revert --abort",
    "sequencer": "git cherry-pick --abort",
}


def head(repo: Repo) -> str | None:
    """None before the first commit."""
    return repo.ask("rev-list", "--ignore-missing", "-1", "HEAD", "--").text or None


def has_edits(repo: Repo) -> bool:
    """Whether tracked files have changes that are not committed."""
    return bool(repo.run("--no-optional-locks", "status", "--porcelain", "-uno", ok=None).data)


def tracked(top: Path, scope: Path) -> list[str]:
    return Git(top).run("ls-files", "-z", "--", str(scope)).fields


def editor(repo: Repo) -> str:
    """The shell command that git would open a file with. Empty where there is none."""
    return repo.run("var", "GIT_EDITOR", ok=None).text


def _under_way(git_dir: Path) -> str | None:
    return next((name for name in _OPERATIONS if (git_dir / name).exists()), None)


def restore_command(repo: Repo, branch: str, refused: str, repeats: bool) -> str | None:
    """The command that puts the checkout back after a hook has refused a move, if one is needed.

    Git rewrites the index and the files before it asks whether the branch may move.
    `repeats` says that the refused commit's change is all to be found on some branch.
    """
    if repo.top == repo.git_dir or not repo.commit_of("HEAD"):
        return None
    if (operation := _under_way(repo.git_dir)) == "rebase-apply":
        return f"git rebase --quit && git switch {branch}"  # here --abort fails
    if operation:
        return _OPERATIONS[operation]

    def differing(*what: str) -> set[str]:
        return set(repo.run("diff", "--name-only", "--no-renames", "-z", *what, "--").fields)

    moved = differing("HEAD", refused)
    if not repeats and not repo("for-each-ref", "--count=1", "--contains", refused):
        # A new commit, which may hold the only copy of something.
        return "git stash push --staged" if moved & differing("--cached") else None
    if not moved or moved & differing("--cached", refused):
        return None
    return "git reset -q" if moved & differing() else f"git read-tree -mu {refused[:12]} HEAD"


def require_idle(repo: Repo, branch: str) -> Path | None:
    """The checkout that holds the branch, if one does. Refuses if git is at work on it."""
    ref = f"refs/heads/{branch}"
    for git_dir in repo.common, *repo.common.glob("worktrees/*"):
        for name in git_dir.glob("rebase-*/head-name"):
            if os.fsdecode(name.read_bytes()).strip() == ref:
                raise _busy(branch, name.parent.name)
    place = repo.refs(ref)[ref].checked_out_in
    if not place or not Path(place).is_dir() or Path(place) not in repo.worktrees():
        return None  # git names a bare repository too, for the branch of its HEAD
    if operation := _under_way(Path(Git(Path(place))("rev-parse", "--absolute-git-dir"))):
        raise _busy(branch, operation)
    return Path(place)


def _busy(branch: str, operation: str) -> Refused:
    abort = _OPERATIONS[operation]
    return Refused(
        f"A {abort.removesuffix(' --abort')} is under way on {branch}, so nothing was merged.",
        f"Finish it, or give it up with `{abort}`. Then run the command again.",
    )


def advance(repo: Repo, branch: str, old: str, new: str, why: str) -> None:
    """Fast-forward the branch, with the user's own hooks, and keep all that is uncommitted."""
    if not (place := require_idle(repo, branch)):
        moved = repo.run(
            "update-ref", "-m", why, f"refs/heads/{branch}", new, old, as_user=True, ok=None
        )
    else:
        there = Git(place)
        staged = there("write-tree")
        moved = there.run(
            *("-c", f"branch.{branch}.mergeOptions=", "merge", "-q", "--ff-only"),
            *("--no-autostash", "--no-overwrite-ignore", new),
            env={"GIT_REFLOG_ACTION": why},
            as_user=True,
            ok=None,
        )
        if moved.status and there("write-tree") != staged and there.commit_of("HEAD") == old:
            there("read-tree", "-mu", new, old)  # a hook refused after the files had moved
    if moved.status:
        raise GitFailed(
            f"{branch} was not moved, and nothing was merged. Git says:\n{moved.error}",
            "Remove the cause (commit or stash what is in the way), then run the command again.",
        )
