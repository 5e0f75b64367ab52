"""The clone that a worker keeps of a repository which it cannot reach."""

import hashlib
import platform
from dataclasses import dataclass
from pathlib import Path

from gitmission.git import commits
from gitmission.git.repo import Git, Repo
from gitmission.local import places
from gitmission.local.locks import Lock

RECEIVED = "refs/received"
_REMEMBERED = 64


@dataclass(frozen=True)
class Origin:
    """All that a worker needs, besides commits, to stand in for a repository."""

    name: str
    object_format: str
    identity: tuple[str, str]
    files: dict[str, bytes]
    """By their paths in the git folder."""


def origin_of(repo: Repo) -> Origin:
    paths = {name: repo.common / name for name in ("shallow", "info/exclude")}
    files = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    # A clone whose history is cut off elsewhere cannot be filled up from this one.
    key = hashlib.sha256(platform.node().encode() + files.get("shallow", b"")).hexdigest()[:6]
    object_format = repo.config.get("extensions.objectformat", "sha1")
    return Origin(f"{repo.pool.name}-{key}", object_format, commits.identity(repo), files)


def landmarks(repo: Repo, base: str, start: str) -> dict[str, str]:
    """The refs that builds and agents look for: the base, and tags from which versions are made."""
    ref = f"refs/heads/{base}"
    tip = repo.branch_tip(base) or start
    tags = repo.refs("refs/tags", below=tip)
    return {name: tag.commit for name, tag in tags.items()} | {ref: tip}


def uses_lfs(repo: Repo, commit: str) -> bool:
    """No bundle carries the content of such files."""
    asked = ("--no-literal-pathspecs", "grep", "-qE", "^[^#]*filter=lfs", commit)
    return repo.run(*asked, "--", ":(glob)**/.gitattributes", ok=(0, 1)).status == 0


def ensure(origin: Origin) -> Path:
    """Make the clone if need be. Nothing is ever checked out in its own folder."""
    top = places.private(places.home() / "clones" / origin.name)
    with Lock(top / "lock"):
        git = Git(top)
        git("init", "-q", "-b", "unborn", f"--object-format={origin.object_format}")
        for key, value in zip(("user.name", "user.email"), origin.identity, strict=True):
            git("config", "--", key, value)
        for name, data in origin.files.items():
            places.replace(top / ".git" / name, data)
    return top / ".git"


def holdings(repo: Repo) -> list[str]:
    """What need not be sent again. Only the latest commits are named, which imply the rest."""
    received = list(repo.refs(RECEIVED, newest_first=True))
    commits.set_refs(repo, dict.fromkeys(received[_REMEMBERED:], ""))
    return [ref.commit for ref in repo.refs(RECEIVED, "refs/tags").values()]
