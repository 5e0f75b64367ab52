"""Turn what was left in a worktree into a commit that loses nothing and leaks nothing."""

import os
import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from gitmission.errors import GitFailed
from gitmission.git import commits, leaks, plumbing, submodules
from gitmission.local.places import private
from gitmission.model.job import Work
from gitmission.model.text import readable
from gitmission.rules import files, secrets

if TYPE_CHECKING:
    from gitmission.git.worktree import Tenancy, Worktree

_MARKER = re.compile(rb"^(?:<{7,}|>{7,}) ", re.MULTILINE)
_ANY_ENDINGS = ("-c", "core.safecrlf=false")


class Leavings:
    def __init__(self, worktree: "Worktree", tenancy: "Tenancy", kept: Path) -> None:
        """`kept` is the folder for all that no commit may carry."""
        self.git, self.top, self.repo = worktree, worktree.top, worktree.repo
        self.tenancy, self.kept = tenancy, kept
        self.scanner = leaks.Scanner(self.repo, tenancy.base)
        self._copied = set(tenancy.copied)

    def keep(self) -> Work:
        """Plumbing makes the commit, so no commit hook or signing key can stand in its way."""
        changes = self._stage()
        start = self.tenancy.start
        stranded = [path for path in self.git.stranded(start) if not self._is_ours(path)]
        added = [path for path, change in changes.items() if change == "A"]
        unwanted = {*files.matching(files.LITTER, added), *filter(self._is_ours, changes)}
        secret, redacted, marked = self._scan(changes, unwanted)
        if undone := unwanted.union(secret, changes.keys() & stranded):
            self._put_back(undone)
        if undone or redacted:
            changes = self._changes()
        commit = self._commit()
        suspects = [path for path in marked if path in changes] + self.tenancy.conflicts
        markers = [path for path in dict.fromkeys(suspects) if self._has_markers(path, commit)]
        return Work(
            commit=commit,
            changes={readable(path): change for path, change in changes.items()},
            markers=list(map(readable, markers)),
            left_out=list(map(readable, secret)),
            redacted=list(map(readable, redacted)),
            stranded=list(map(readable, stranded)),
        )

    def _stage(self) -> dict[str, str]:
        """Stage it all. Of a repository that was made inside, git would take none of the files."""
        while True:
            done = self.git.run(*_ANY_ENDINGS, "add", "-A", "--sparse", ok=None)
            changes = self._changes()
            new = [path for path, change in changes.items() if change == "A"]
            if done.status:
                new += [path[:-1] for path in self.git.unstaged()[0] if path.endswith("/")]
            nested = {path for path in new if self._is_repository(path)}
            if nested:
                nested -= submodules.declared(self.git)
            if nested:
                for path in nested:
                    shutil.move(self.top / path / ".git", self._kept(f"{path}/.git"))
                self._unstage(nested)
            elif done.status:
                raise GitFailed(f"git add failed: {done.error}", "Remove the cause there.")
            else:
                return changes

    def _is_repository(self, path: str) -> bool:
        return os.path.lexists(self.top / path / ".git") and not (self.top / path).is_symlink()

    def _changes(self) -> dict[str, str]:
        asked = ("--cached", "-M", "--name-status", "-z", "--ignore-submodules=none")
        fields = iter(self.git.ask("diff-index", *asked, self.tenancy.base, "--").fields)
        changes: dict[str, str] = {}
        for change in fields:
            if change.startswith("R"):
                old, new = next(fields), next(fields)
                hidden = len(files.matching(files.TESTS, [old, new])) == 1
                changes |= {old: "D" if hidden else "R", new: "A"}
            else:
                changes[next(fields)] = change if change in "AD" else "M"
        return changes

    def _is_ours(self, path: str) -> bool:
        """We put it there, or `setup` wrote it and nobody has touched it since."""
        generated = self.tenancy.generated
        stamped = (p for p in [path, *map(str, Path(path).parents)] if p in generated)
        untouched = any(generated[p] == self.git.stamp(p) for p in stamped)
        return untouched or path in self._copied or path.partition("/")[0] == files.EXCHANGE

    def _scan(self, changes: dict[str, str], skipped: set[str]) -> tuple[list[str], ...]:
        """Secret files, files that held a secret's value, and files that may hold markers."""
        secret, redacted, marked = [], [], []
        moved = {Path(path).name for path, change in changes.items() if change == "R"}
        for path, change in changes.items():
            if path in skipped or change in "DR" or self._is_repository(path):
                continue
            data = leaks.content(self.top / path)
            new = change == "A" and Path(path).name not in moved
            if new and self.scanner.is_secret_file(path, data):
                shutil.copy2(self.top / path, self._kept(path), follow_symlinks=False)
                secret.append(path)
            elif values := self.scanner.values_in(data, path if change == "A" else ""):
                redacted.append(self._redact(path, values))
            if _MARKER.search(data):
                marked.append(path)
        return secret, redacted, marked

    def _redact(self, path: str, values: list[bytes]) -> str:
        """Stage the file with these hidden in its text, its link and its name. Gives that name."""
        name = os.fsdecode(secrets.redacted(os.fsencode(path), values))
        shutil.move(self.top / path, original := self._kept(path))
        clean = self.top / name
        clean.parent.mkdir(parents=True, exist_ok=True)
        clean.unlink(missing_ok=True)
        if original.is_symlink():
            clean.symlink_to(os.fsdecode(secrets.redacted(leaks.content(original), values)))
        else:
            clean.write_bytes(secrets.redacted(original.read_bytes(), values))
            shutil.copymode(original, clean)
        both = plumbing.fields([path, name])
        self.git(*_ANY_ENDINGS, "update-index", "--add", "--remove", "-z", "--stdin", stdin=both)
        return name

    def _unstage(self, paths: set[str]) -> None:
        self.git("update-index", "--force-remove", "-z", "--stdin", stdin=plumbing.fields(paths))

    def _put_back(self, paths: set[str]) -> None:
        """Stage these as the tenant found them."""
        self._unstage(paths)
        found = self.git.run("ls-tree", "-r", "-z", self.tenancy.start).fields
        if entries := [entry for entry in found if entry.partition("\t")[2] in paths]:
            self.git("update-index", "-z", "--index-info", stdin=plumbing.fields(entries))

    def _kept(self, path: str) -> Path:
        """A free place for it. A person can hand in the same task more than once."""
        target = self.kept / path
        while os.path.lexists(target):
            target = target.with_name(f"{target.name}~")
        return private(target.parent) / target.name

    def _commit(self) -> str:
        git = self.git
        tenancy = self.tenancy
        ref = f"refs/heads/{self.tenancy.branch}"
        tree = git("write-tree")
        its_head = f"worktrees/{git.git_dir.name}/HEAD"
        head, head_tree, branch = self.repo.reader.ids(its_head, f"{its_head}^{{tree}}", ref)
        # The agent may have switched, reset or amended. All that it committed stays reachable.
        parents = list(dict.fromkeys(filter(None, [head, branch, tenancy.start])))
        if len(parents) > 1:
            parents = self._without_leaks(commits.independent(self.repo, *parents))
        commit = parents[0]
        if parents != [head] or tree != head_tree:
            commit = commits.commit(self.repo, tree, parents, f"Work left by {tenancy.task}\n")
        if commit != branch:
            commits.move(self.repo, [commits.Move(ref, commit, branch)], "keep work")
        git("update-ref", "--no-deref", "HEAD", commit)
        return commit

    def _without_leaks(self, parents: list[str]) -> list[str]:
        """Commits that hold a secret stay as patches, on no branch that could be pushed."""
        given = [self.tenancy.start, self.tenancy.base]
        span = [*parents, "--not", *given, "--"]
        log = self.git.ask("log", "-z", "--format=%H%n%B", *span).fields
        said = self.scanner.values_in(os.fsencode("".join(log)))
        if not (said or self.scanner.in_commits([entry.partition("\n")[0] for entry in log])):
            return parents
        patches = self.git.run("log", "--reverse", "--format=email", "--binary", *span)
        self._kept("commits.patch").write_bytes(patches.data)
        return commits.independent(self.repo, *given)

    def _has_markers(self, path: str, commit: str) -> bool:
        """Git has the last word, so a file with a `conflict-marker-size` may show markers."""
        if not _MARKER.search(leaks.content(self.top / path)):
            return False
        base = self.tenancy.base
        report = self.git.run("diff-tree", "--check", base, commit, "--", path, ok=None)
        return path in self.tenancy.conflicts or ": leftover conflict marker" in report.text
