"""Carry commits between two repositories that cannot reach each other."""

from collections.abc import Iterable
from pathlib import Path

from gitmission.errors import GitFailed
from gitmission.git import commits, plumbing
from gitmission.git.repo import Repo
from gitmission.model.names import new_id

_SMALL = 256 * 1024


def write(repo: Repo, file: Path, wanted: Iterable[str], known: Iterable[str]) -> bool:
    """Bundle what `wanted` has and `known` lacks, and say whether there was anything.

    `wanted` holds full names of refs, or commit ids. `known` may name what is not here.
    """
    folder = f"refs/{new_id('mission-bundle')}"  # a bundle can hold only what has a name
    names = {one: one if one.startswith("refs/") else f"{folder}/{one}" for one in wanted}
    lent = {name: one for one, name in names.items() if name != one}
    span = plumbing.span(names.values(), known)
    commits.set_refs(repo, lent)
    try:
        asked = ("bundle", "create", "-q", str(file), "--ignore-missing", "--stdin")
        done = repo.run(*asked, stdin=span, ok=None, env={"LC_ALL": "C"})
    finally:
        commits.set_refs(repo, dict.fromkeys(lent, ""))
    if done.status and "empty bundle" not in done.error:
        raise GitFailed(f"git bundle failed: {done.error}", "Check the clone with: git fsck")
    return not done.status


def read(repo: Repo, file: Path) -> None:
    """Take in its objects. A small one is unpacked, as by a fetch: many packs make git slow."""
    durable = ("-c", "core.fsync=committed", "-c", "core.fsyncMethod=batch")
    if file.stat().st_size > _SMALL:
        repo(*durable, "bundle", "unbundle", str(file))
    else:
        repo(*durable, "unpack-objects", "-q", stdin=file.read_bytes().partition(b"\n\n")[2])


def deliver(repo: Repo, commit: str, branch: str, spare: str) -> str:
    """Put the commit on `branch`, or on `spare` if that would lose anything. Says on which."""
    ref = f"refs/heads/{branch}"
    tip, in_use = repo.refs(ref).get(ref, (None, ""))
    if not in_use and (tip is None or repo.is_ancestor(tip, commit)):
        commits.move(repo, [commits.Move(ref, commit, tip)], "keep work from a worker")
    elif not (tip and repo.is_ancestor(commit, tip)):
        commits.set_refs(repo, {f"refs/heads/{spare}": commit})
        return spare
    return branch
