"""Ask git what happened: the events on the record, and the commits behind files and lines."""

import codecs
import os
import re
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from gitmission.errors import BadInput
from gitmission.git.repo import Repo
from gitmission.git.work import trailers

MOST_REFLOG = 200
_EVENT = "%H%x01%cI%x01%cn%x01%(trailers:key=Feature,valueonly,separator=%x20)%x01%s"


class Logged(TypedDict):
    commit: str
    at: str
    author: str
    event: str
    features: list[str]


class Blamed(NamedTuple):
    line: int
    text: str
    commit: str
    path: str
    line_there: int
    """Its number in `path` as `commit` left it."""


def events(repo: Repo, tip: str, mission: str) -> list[Logged]:
    """Oldest first. A merge of two clones' records counts where both had changed the mission."""
    asked = ("-z", "--simplify-merges", "--date-order", "--reverse", "--no-follow")
    log = repo.ask("log", *asked, f"--format={_EVENT}", tip, "--", f"{mission}/").fields
    return [
        Logged(
            commit=commit,
            at=at,
            author=author,
            event=subject.removeprefix(f"{mission}: "),
            features=features.split(),
        )
        for commit, at, author, features, subject in (entry.split("\x01", 4) for entry in log)
    ]


def last_joined(repo: Repo, tip: str, mission: str) -> bool:
    """Whether the mission's latest event is a merge of what two clones had changed in it."""
    return len(repo("rev-list", "-1", "--parents", tip, "--", f"{mission}/").split()) > 2


def touching(repo: Repo, tip: str, paths: list[str]) -> set[str]:
    return set(repo("rev-list", "--simplify-merges", tip, "--", *paths).split())


def blame(repo: Repo, path: str, revision: str | None, ranges: Sequence[str] = ()) -> list[Blamed]:
    """With no revision, the file as it is in the checkout."""
    asked = [*(f"-L{span}" for span in ranges), *filter(None, [revision])]
    done = repo.run("blame", "--line-porcelain", *asked, "--", path, ok=None)
    if done.status:
        raise BadInput(
            f"git blame failed: {done.error.removeprefix('fatal: ')}",
            "Check the path and the lines. For the file as a mission has it, add: --rev mission/ID",
        )
    found = []
    for entry, text in re.findall(rb"((?:[^\t].*\n)+)\t(.*)\n", done.data):
        commit, there, here = entry.decode(errors="replace").split(None, 3)[:3]
        name = entry.rpartition(b"\nfilename ")[2].rstrip(b"\n")
        if name.startswith(b'"'):
            name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
        line = text.decode(errors="replace")
        found.append(Blamed(int(here), line, commit, os.fsdecode(name), int(there)))
    return found


def named_features(repo: Repo, commits: list[str]) -> dict[str, list[tuple[str, str]]]:
    """The missions and features in each commit's message. A squash quotes those of all it holds."""
    raw = repo.reader.contents(commits)
    return {
        commit: list(dict.fromkeys(trailers((data or b"").decode(errors="replace"))))
        for commit, data in zip(commits, raw, strict=True)
    }


def changing(
    repo: Repo, since: str, tip: str, paths: list[str], first_parent: bool = False
) -> list[str]:
    """The commits after `since` that change these paths, newest first. No paths means any."""
    line = ["--first-parent"] if first_parent else []
    return repo("rev-list", *line, f"{since}..{tip}", "--", *paths).split()


def patches(repo: Repo, commits: list[str]) -> str:
    """Each commit's changes. Of a merge, only what was resolved by hand."""
    asked = ("--remerge-diff", "--no-ext-diff", "--no-textconv", "--format=commit %H %s")
    return repo.run("show", *asked, "--stat", "-p", *commits, "--").data.decode(errors="replace")


def is_shallow(repo: Repo) -> bool:
    return (repo.common / "shallow").exists()


def is_cut_off(repo: Repo, commit: str, known: list[str]) -> bool:
    """Whether a shallow clone's history ends at the commit, or between it and those `known`."""
    if not is_shallow(repo):
        return False
    new = repo("rev-list", commit, *(f"^{tip}" for tip in known)).split()
    return not {commit, *new}.isdisjoint((repo.common / "shallow").read_text().split())


def once_on(repo: Repo, branch: str) -> list[str]:
    """The branch, and the commits that its reflog says it has lately been at."""
    ref = f"refs/heads/{branch}"
    earlier = repo.ask("rev-list", "-g", f"-{MOST_REFLOG}", "--ignore-missing", ref, "--")
    return [ref, *earlier.text.split()]


def once_held(repo: Repo, branch: str, commit: str) -> bool:
    """Whether the branch holds the commit, or lately did."""
    return not repo("rev-list", "-1", commit, "--not", *once_on(repo, branch), "--")
