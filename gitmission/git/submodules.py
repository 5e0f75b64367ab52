"""Submodules in a worktree of ours: fill them, and find work in them that no commit can carry."""

from collections.abc import Iterator
from pathlib import Path

from gitmission.errors import GitFailed
from gitmission.git.repo import Git
from gitmission.rules import files

FETCH_TIMEOUT = 1800


class Unfilled(GitFailed):
    """A submodule could not be brought to its commit."""


def declared(git: Git) -> set[str]:
    """The paths that .gitmodules names."""
    if not (git.top / ".gitmodules").is_file():
        return set()
    asked = ("-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    return {entry.partition("\n")[2] for entry in git.run("config", *asked, ok=None).fields}


def _pinned(git: Git, revision: str) -> dict[str, str]:
    """Each submodule's commit, by its path."""
    if not (paths := declared(git)):
        return {}
    entries = (e.partition("\t") for e in git.run("ls-tree", "-r", "-d", "-z", revision).fields)
    return {p: head.split()[2] for head, _, p in entries if p in paths and " commit " in head}


def moved(git: Git, old: str, new: str) -> list[str]:
    """The submodules that `new` adds, or has at another commit."""
    before = _pinned(git, old)
    return [path for path, commit in _pinned(git, new).items() if before.get(path) != commit]


def _opened(folder: Path) -> Git | None:
    return Git(folder, folder / ".git") if (folder / ".git").exists() else None


def fill(git: Git, checkout: Path) -> None:
    """Bring each submodule to its commit, but for those that the user's checkout leaves empty.

    The user's own copy is the first source: it needs no network, and has their unpushed commits.
    """
    for path, commit in _pinned(git, "HEAD").items():
        theirs = _opened(checkout / path)
        if not (theirs or _opened(git.top / path)) and (checkout / path).is_dir():
            continue
        try:
            module = _opened(git.top / path) or _clone(git, path, theirs)
            for source in *([str(theirs.top)] if theirs else []), "origin":
                if not module.commit_of(commit):
                    module.run("fetch", "-q", source, commit, ok=None, timeout=FETCH_TIMEOUT)
            module("checkout", "-qf", "--no-recurse-submodules", "--detach", commit, "--")
            module("clean", "-qffdx")
        except GitFailed as error:
            raise Unfilled(
                f"The submodule {path} cannot be brought to {commit[:8]}: {error.message}",
                "Fetch it in your checkout with: git submodule update --init --recursive",
            ) from None
        fill(module, checkout / path)


def _clone(git: Git, path: str, theirs: Git | None) -> Git:
    module = Git(git.top / path, git.top / path / ".git")
    if theirs is None:
        git.run("submodule", "update", "--init", "--checkout", "--", path, timeout=FETCH_TIMEOUT)
        return module
    Git(git.top)("clone", "-qn", "--origin=origin", "--", str(theirs.top), str(module.top))
    if url := theirs.run("config", "remote.origin.url", ok=None).text:
        module("config", "--", "remote.origin.url", url)
    return module


def _filled(git: Git, prefix: str = "") -> Iterator[tuple[str, Git, Git]]:
    """Each filled submodule at any depth: its path, its parent, and itself."""
    for path in sorted(declared(git)):
        inside = (git.top / path).resolve().parent.is_relative_to(git.top)
        if inside and (module := _opened(git.top / path)):
            yield prefix + path, git, module
            yield from _filled(module, f"{prefix}{path}/")


def edited(git: Git) -> list[str]:
    """The files in submodules that are changed or new, litter aside."""
    asked = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=all")
    paths = [
        f"{path}/{entry[3:]}"
        for path, _, module in _filled(git)
        for entry in module.run("status", *asked).fields
    ]
    return sorted(set(paths) - set(files.matching(files.LITTER, paths)))


def unpublished(git: Git, checkout: Path, start: str) -> list[str]:
    """The submodules with commits that neither their remote nor the user's own copy has."""
    found = []
    for path, parent, module in _filled(git):
        own_path = str(module.top.relative_to(parent.top))
        given = _pinned(parent, start if parent is git else "HEAD").get(own_path, "--remotes")
        span = ("--ignore-missing", "--all", "--not", "--remotes", "--tags", given, "--")
        new = module.run("rev-list", *span).data
        theirs = _opened(checkout / path)
        if new and (not theirs or " missing" in theirs("cat-file", "--batch-check", stdin=new)):
            found.append(path)
    return found
