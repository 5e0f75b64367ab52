"""Talk to a remote as the user would: with their credentials and hooks, and never by force."""

import re

from gitmission.errors import BadInput, GitFailed
from gitmission.git import plumbing
from gitmission.git.repo import Output, Repo
from gitmission.model.document import nearest
from gitmission.model.text import listing

_HEADS = "refs/heads/"
# How git words a push that lost a race with another.
_RACED = re.compile(
    "fetch first|non-fast-forward|cannot lock ref|incorrect old value|reference already exists"
)


def names(repo: Repo) -> list[str]:
    return repo("remote").split()


def default_branch(repo: Repo) -> str | None:
    """What a remote's HEAD named when it was cloned."""
    named = repo("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()
    return named[0] if named else None


class Remote:
    def __init__(self, repo: Repo, name: str | None = None) -> None:
        """With no name: the record's upstream, else `origin`, else the only remote."""
        known = names(repo)
        upstream = repo.config.get(f"branch.{repo.record_branch}.remote")
        usual = next((r for r in (upstream, "origin") if r in known), None)
        chosen = name or usual or (known[0] if len(known) == 1 else None)
        if not known:
            raise BadInput("This clone has no remote.", "Add one with: git remote add origin URL")
        if chosen is None or chosen not in known:
            cause = f"There is no remote {name!r}{nearest(name, known)}." if name else ""
            raise BadInput(cause or "There are several remotes.", f"Name one of: {listing(known)}")
        self.repo, self.name = repo, chosen

    @property
    def url(self) -> str:
        return self.repo.config.get(f"remote.{self.name}.url", "")

    def tracking(self, branch: str) -> str:
        return f"refs/remotes/{self.name}/{branch}"

    def branches(self, *only: str) -> dict[str, str]:
        listed = self._run("ls-remote", "--heads", self.name, *(_HEADS + name for name in only))
        rows = map(str.split, listed.text.splitlines())
        return {ref.removeprefix(_HEADS): commit for commit, ref in rows}

    def fetch(self, wanted: dict[str, str]) -> dict[str, str]:
        """Bring these branches' tracking refs up to date. Returns where each is now."""
        if stale := [b for b, tip in wanted.items() if self.repo.ref_tip(self.tracking(b)) != tip]:
            asked = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            specs = (f"+{_HEADS}{branch}:{self.tracking(branch)}" for branch in stale)
            self._run("fetch", *asked, self.name, *specs)
        return {branch: self.repo.ref_tip(self.tracking(branch)) or "" for branch in wanted}

    def push(self, tips: dict[str, str]) -> bool:
        """All or none. False means that someone else pushed first."""
        specs = [f"{commit}:{_HEADS}{branch}" for branch, commit in tips.items()]
        asked = ("push", "--porcelain", "--atomic", "--no-follow-tags", self.name, *specs)
        done = self.repo.run(*asked, ok=None, as_user=True)
        refused = [line.split("\t")[-1] for line in done.text.split("\n") if line.startswith("!")]
        said = "\n".join(filter(None, [done.error, *dict.fromkeys(refused)]))
        if done.status and not (refused and _RACED.search(said)):
            raise self._failed("push", said)
        return not done.status

    def _run(self, *args: str) -> Output:
        done = self.repo.run(*args, ok=None, as_user=True)
        if done.status:
            raise self._failed(args[0], done.error)
        return done

    def _failed(self, verb: str, said: str) -> GitFailed:
        return GitFailed(
            f"git {verb} {self.name} failed. Nothing here is lost.\n{said}",
            f"Remove the cause, then run: git mission sync {self.name}",
        )

    def unseen_files(self, tip: str, theirs: list[str]) -> dict[str, str]:
        """The files that a push of `tip` would add, each with a commit that adds it.

        One that a later commit deletes is among them, since its commit goes along.
        """
        asked = ("-z", "--format=%x01%h", "--name-only", "--diff-filter=A", "--no-renames")
        whole = ("--root", "--diff-merges=combined", "--ignore-missing", "--stdin")
        theirs = theirs + [ref.commit for ref in self.repo.refs(self.tracking("")).values()]
        span = plumbing.span([tip], theirs)
        found, commit = {}, ""
        for field in self.repo.run("log", *asked, *whole, stdin=span).fields:
            if field.startswith("\x01"):
                commit = field[1:]
            elif path := field.removeprefix("\n"):
                found[path] = commit
        return found
