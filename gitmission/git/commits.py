"""Make and merge commits without a worktree, and move refs only from where they are expected."""

from functools import lru_cache
from typing import NamedTuple

from gitmission.errors import GitFailed
from gitmission.git import plumbing
from gitmission.git.repo import Repo
from gitmission.model.text import readable

SIGNING_TIMEOUT = 30
_STAND_IN = ("git mission", "git-mission@localhost")


class Merged(NamedTuple):
    tree: str
    """Where there are conflicts, it holds their markers."""
    conflicts: list[str]


class Move(NamedTuple):
    ref: str
    new: str | None
    """None deletes the ref."""
    old: str | None
    """None means that it must not exist."""


@lru_cache(maxsize=1)
def identity(repo: Repo) -> tuple[str, str]:
    """The user's name and address, or ours where git knows none."""
    line = repo.run("var", "GIT_COMMITTER_IDENT", ok=None).text
    name, _, rest = line.partition(" <")
    return (name, rest.partition(">")[0]) if line else _STAND_IN


def author(repo: Repo) -> str:
    return "{} <{}>".format(*identity(repo))


def identity_env(repo: Repo) -> dict[str, str]:
    """What git needs to commit where the user has set no name."""
    if identity(repo) != _STAND_IN:
        return {}
    fields = zip(("NAME", "EMAIL"), _STAND_IN, strict=True)
    return {f"GIT_{who}_{k}": v for k, v in fields for who in ("AUTHOR", "COMMITTER")}


def commit(repo: Repo, tree: str, parents: list[str], message: str, shared: bool = False) -> str:
    """A `shared` commit is signed if the user's commits are. Keeping work never waits for a key."""
    args = [tree, *(word for parent in parents for word in ("-p", parent))]
    data = message.encode(errors="replace")
    env = identity_env(repo)
    if not (shared and repo.enabled("commit.gpgsign")):
        return repo.run("commit-tree", *args, stdin=data, env=env).text
    try:
        return repo.run(
            "commit-tree", "-S", *args, stdin=data, env=env, as_user=True, timeout=SIGNING_TIMEOUT
        ).text
    except GitFailed as error:
        raise GitFailed(
            f"Signing a commit failed (commit.gpgSign is on). No work is lost.\n{error.message}",
            "Make `git commit -S` work without a prompt, then run the command again.",
        ) from None


def merge(repo: Repo, ours: str, theirs: str) -> Merged:
    done = repo.run(
        "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs, ok=(0, 1)
    )
    if not done.fields:
        raise GitFailed(f"git merge-tree failed: {done.error}", "Check the clone with: git fsck")
    tree, *paths = done.fields
    unnamed = ["(a renamed folder)"] if done.status else []
    return Merged(tree, [readable(path) for path in paths if path] or unnamed)


def tree_of(repo: Repo, commit: str) -> str:
    if tree := repo.reader.ids(f"{commit}^{{tree}}")[0]:
        return tree
    raise GitFailed(f"This clone lacks the commit {commit}.", "Fetch it with: git mission sync")


def merge_base(repo: Repo, *tips: str) -> str:
    return repo("merge-base", *tips)


def independent(repo: Repo, *tips: str) -> list[str]:
    """Those that none of the others holds."""
    return repo.ask("merge-base", "--independent", *tips).text.split()


def differing(repo: Repo, one: str, other: str, *within: str) -> list[str]:
    """The paths at which two commits differ."""
    return repo.run("diff-tree", "-r", "-z", "--name-only", one, other, "--", *within).fields


def move(repo: Repo, moves: list[Move], why: str) -> None:
    """All of the moves or none."""
    lines = [
        f"delete {ref} {old}" if new is None
        else f"create {ref} {new}" if old is None
        else f"update {ref} {new} {old}"
        for ref, new, old in moves
    ]  # fmt: skip
    script = plumbing.lines(["start", *lines, "commit"])
    repo(*plumbing.DURABLE, "update-ref", "-m", f"git mission: {why}", "--stdin", stdin=script)


def set_refs(repo: Repo, refs: dict[str, str]) -> None:
    """Unlike `move`, from wherever they are now. An empty value deletes the ref."""
    if refs:
        lines = (f"update {ref} {to}" if to else f"delete {ref}" for ref, to in refs.items())
        repo("update-ref", "--stdin", stdin=plumbing.lines(lines))
