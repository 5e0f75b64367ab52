"""Bring another clone's record into this one's."""

from collections import defaultdict
from pathlib import PurePosixPath

from gitmission.errors import Refused
from gitmission.git import commits, plumbing
from gitmission.git.commits import Move
from gitmission.git.record import Record
from gitmission.git.repo import Repo
from gitmission.git.writer import Writer
from gitmission.local import runs
from gitmission.model.mission import Mission, model_for
from gitmission.model.names import mission_branch, now
from gitmission.rules import reconcile
from gitmission.rules.conflicts import Conflict

Blobs = dict[str, str | None]
"""Files by their path below a mission's folder. None is one that was removed."""


def take_in(writer: Writer, theirs: str, remote: str, branches: dict[str, str]) -> bool:
    """Says whether anything was new. `branches` are the remote's, and have been fetched."""
    repo = writer.repo
    writer.require_known_format(theirs)
    with writer.lock():
        ours = writer.writable_tip()
        if ours and repo.is_ancestor(theirs, ours):
            return False
        new = theirs
        if ours and not repo.is_ancestor(ours, theirs):
            files = _merged_files(writer, ours, theirs, branches)
            new = writer.commit_files([ours, theirs], files, f"Merge the record from {remote}\n")
        commits.move(repo, [Move(writer.ref, new, ours)], f"sync with {remote}")
    runs.ring(repo.local)
    return True


def _merged_files(
    writer: Writer, ours: str, theirs: str, branches: dict[str, str]
) -> dict[str, bytes | None]:
    """What to change in our tree."""
    repo = writer.repo
    here = writer.folders(ours)
    there = writer.folders(theirs)
    base = repo.run("merge-base", ours, theirs, ok=(0, 1)).text or None
    before = writer.folders(base)
    mine = _changes(repo, base, ours)
    yours = _changes(repo, base, theirs)
    taken: Blobs = {}
    files: dict[str, bytes | None] = {}
    for name, changed in yours.items():
        if name in mine and name in here and name in there and here[name] != there[name]:
            changed, clashes = _other_files(mine[name], changed)
            was = Record(repo).load(name, base) if name in before else None
            one = Record(repo).load(name, ours)
            other = Record(repo).load(name, theirs)
            tip = _furthest(repo, mission_branch(name), branches)
            files |= _documents(writer, one, reconcile.merge(was, one, other, now(), tip, clashes))
        taken |= {f"{name}/{path}": blob for path, blob in changed.items()}
    present = {path: blob for path, blob in taken.items() if blob}
    contents = dict(zip(present, repo.reader.contents(list(present.values())), strict=True))
    return dict.fromkeys(taken) | contents | files


def _changes(repo: Repo, base: str | None, tip: str) -> dict[str, Blobs]:
    since = base or repo("hash-object", "-t", "tree", "/dev/null")
    fields = repo.run("diff-tree", "-r", "-z", since, tip).fields
    found: dict[str, Blobs] = defaultdict(dict)
    for path, blob in plumbing.changed_blobs(fields).items():
        if "\n" in path or path.startswith('"'):
            raise Refused(
                f"The record has the file {path!r}, which git mission never writes.",
                f"Find who added it with: git log {tip[:8]}",
            )
        name, below, rest = path.partition("/")
        if below:
            found[name][rest] = blob
    return found


def _other_files(mine: Blobs, theirs: Blobs) -> tuple[Blobs, list[Conflict]]:
    """Their handoffs and artifacts. Of one that both changed, each version is kept."""
    taken: Blobs = {}
    clashes = []
    for path, blob in theirs.items():
        if model_for(path) or mine.get(path, "") == blob:
            continue
        if path not in mine:
            taken[path] = blob
        elif blob and (own := mine[path]):
            place = PurePosixPath(path)
            aside = str(place.with_stem(f"{place.stem}.{own[:8]}"))
            taken |= {path: blob, aside: own}
            clashes.append(Conflict(f"the file {path}", path, aside))
        else:
            taken[path] = blob or mine[path]
            clashes.append(Conflict(f"whether to remove {path}", "it", "its removal"))
    return taken, clashes


def _furthest(repo: Repo, branch: str, remote: dict[str, str]) -> str | None:
    ours = repo.branch_tip(branch)
    theirs = remote.get(branch)
    return theirs if not ours or (theirs and repo.is_ancestor(ours, theirs)) else ours


def _documents(writer: Writer, ours: Mission, merged: Mission) -> dict[str, bytes | None]:
    old, new = reconcile.documents(ours), reconcile.documents(merged)
    return {
        f"{ours.id}/{path}": writer.encoded(new[path])[1] if path in new else None
        for path in old | new
        if old.get(path) != new.get(path)
    }
