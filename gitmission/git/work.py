"""Recognise missions' work in any range of commits: by trailer, by commit id and by patch id.

Hooks run this for each commit on a base, so it loads no model and no GitPython.
"""

import json
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from gitmission.git import plumbing
from gitmission.git.repo import Repo
from gitmission.local import cache
from gitmission.model.names import mission_branch, work_ref

MOST_SQUASHED = 20
"""The newest attempt branches, whose squashes are recognised too."""
# A squash keeps the trailers in its message, but indented and not at the end.
_TRAILERS = re.compile(r"^[ \t]*Mission: (\S+)[ \t\r]*\n[ \t]*Mission-Feature: (\S+)", re.M)
_STDIN = ("--ignore-missing", "--stdin", "--")  # a remote's tip may not have been fetched


class Found(NamedTuple):
    commit: str
    mission: str
    source: str
    """The mission's own commit that this one is, or repeats. Empty where a trailer told."""
    feature: str = ""


def trailers(message: str) -> list[tuple[str, str]]:
    """Each mission and feature that a commit's message names."""
    return _TRAILERS.findall(message)


def find(
    repo: Repo, tips: list[str], known: list[str], missions: list[str], theirs: Iterable[str] = ()
) -> list[Found]:
    """The work that `tips` hold and `known` lack, newest first.

    A trailer may name any mission; only `missions` are looked for in other ways. What `theirs`
    hold is no mission's own, though its branches may have started from it.
    """
    span = plumbing.span(tips, known)
    log = repo.ask("log", "-z", "--topo-order", "--format=%H %P%n%B", *_STDIN, stdin=span)
    found: dict[str, list[Found]] = {}
    plain: dict[str, bool] = {}
    for entry in log.fields:
        header, _, message = entry.partition("\n")
        commit, *parents = header.split()
        found[commit] = [Found(commit, m, "", f) for m, f in trailers(message)]
        if not found[commit]:
            plain[commit] = len(parents) < 2
    shapes = _shapes(repo, [commit for commit, single in plain.items() if single and missions])
    for mission in missions if plain else []:
        own, changes = _own_work(repo, mission, [*known, *theirs])
        repeated = _repeated(repo, mission, shapes, changes)
        for commit in plain:
            if source := commit if commit in own else repeated.get(commit):
                found[commit].append(Found(commit, mission, source))
    return [one for each in found.values() for one in each]


def unlanded(repo: Repo, found: list[Found], tip: str) -> str | None:
    """The newest commit among `found` that comes from an attempt, and not from below `tip`."""
    if not (sources := [f.source for f in found if f.source]):
        return None
    outside = set(repo.ask("rev-list", "--stdin", stdin=plumbing.span(sources, [tip])).text.split())
    return next((f.commit for f in found if f.source in outside), None)


def _own_work(repo: Repo, mission: str, others: list[str]) -> tuple[set[str], list[str]]:
    """The mission's commits, and its changes: each a commit, or `tip fork` for a whole branch."""
    name = mission_branch(mission)
    patterns = [f"refs/heads/{name}", f"refs/remotes/*/{name}"]
    patterns += [work_ref(mission, "")]
    refs = [(ref.commit, full) for full, ref in repo.refs(*patterns, newest_first=True).items()]
    if not refs:
        return set(), []
    span = plumbing.span((tip for tip, _ in refs), others)
    graph = repo.ask("rev-list", "--parents", "--topo-order", "--reverse", *_STDIN, stdin=span)
    parents = {commit: rest for commit, *rest in map(str.split, graph.text.splitlines())}
    forks: dict[str, set[str]] = {}
    for commit, above in parents.items():
        forks[commit] = {fork for parent in above for fork in forks.get(parent, [parent])}
    changes = [commit for commit, above in parents.items() if len(above) == 1]
    landed = [tip for tip, ref in refs if ref.endswith(f"/{name}")]
    tips = dict.fromkeys([*landed, *(tip for tip, _ in refs[:MOST_SQUASHED])])
    changes += [f"{tip} {fork}" for tip in tips for fork in forks.get(tip, ())]
    on_branch = set(landed)
    for commit in reversed(parents):
        on_branch.update(parents[commit] if commit in on_branch else ())
    # What landed often repeats an attempt. It comes last, and so is taken as the source.
    return set(parents), sorted(changes, key=lambda change: change.split()[0] in on_branch)


def _repeated(
    repo: Repo, mission: str, shapes: dict[str, int], changes: list[str]
) -> dict[str, str]:
    """The commits among `shapes` that make one of the changes again, each with its source."""
    name = f"shapes-{mission}"
    kept = json.loads(cache.read(repo.local, name) or "{}")
    if new := [change for change in dict.fromkeys(changes) if change not in kept]:
        kept |= _shapes(repo, new)
        cache.write(repo.local, name, json.dumps({c: kept[c] for c in changes}).encode())
    shared = {kept[change] for change in changes}.intersection(shapes.values()) - {0}
    if not shared:
        return {}
    sources = dict(_patch_ids(repo, [change for change in changes if kept[change] in shared]))
    suspects = _patch_ids(repo, [commit for commit, shape in shapes.items() if shape in shared])
    return {commit: sources[patch] for patch, commit in suspects if patch in sources}


def _diffs(repo: Repo, changes: list[str], *form: str) -> bytes:
    how = ("--stdin", "--root", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")
    return repo.ask("diff-tree", *how, *form, stdin=plumbing.lines(changes)).data


def _shapes(repo: Repo, changes: list[str]) -> dict[str, int]:
    """A checksum of the paths that each change has. It rules most out, and reads no file."""
    sums: list[int] = []
    for line in _diffs(repo, changes, "--raw", "--always").splitlines() if changes else []:
        if line.startswith(b":"):
            sums[-1] = zlib.crc32(line.partition(b"\t")[2], sums[-1])
        else:
            sums.append(0)
    return dict(zip(changes, sums, strict=True))


def _patch_ids(repo: Repo, changes: list[str]) -> list[tuple[str, str]]:
    """Without context lines, so that a change is still known after the base has moved."""
    patches = _diffs(repo, changes, "-U0", "--full-index")
    words = repo.ask("patch-id", "--stable", stdin=patches).text.split()
    return list(zip(words[::2], words[1::2], strict=True))
