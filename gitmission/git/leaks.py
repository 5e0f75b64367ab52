"""Find secrets in files and commits before they can land or be pushed."""

import os
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from gitmission.errors import BadInput
from gitmission.git import plumbing
from gitmission.git.repo import Repo
from gitmission.local import settings
from gitmission.local.secrets import known_secrets
from gitmission.model.settings import Settings
from gitmission.rules import files, secrets

MAX_SCANNED = 16 * 1024 * 1024


@lru_cache(maxsize=1)
def _guarded(repo: Repo) -> tuple[list[bytes], set[str]]:
    """The secret values that this machine knows, and the paths of the files that are copied."""
    try:
        chosen = settings.load(repo.checkout)
    except BadInput:  # work is kept even while the settings are being edited
        chosen = Settings()
    values = secrets.unmistakable(known_secrets(repo.checkout, chosen, repo.config))
    copied = settings.copied_files(repo.checkout, chosen)
    return list(map(os.fsencode, values)), set(copied)


def content(path: Path) -> bytes:
    """What is scanned of a file in a worktree."""
    if path.is_symlink():
        return os.readlink(os.fsencode(path))
    readable = path.is_file() and path.stat().st_size < MAX_SCANNED
    return path.read_bytes() if readable else b""


class Scanner:
    """Judges what is new since the commit `base`. What that holds already is no secret."""

    def __init__(self, repo: Repo, base: str) -> None:
        self.repo = repo
        self.base = base
        self._values, self._copied = _guarded(repo)
        self._public: dict[bytes, bool] = {}

    def is_secret_file(self, path: str, data: bytes) -> bool:
        named = path in self._copied or files.is_secret(path)
        if not named and files.matching(files.SECRET_IF_FILLED, [path]):
            return bool(secrets.unmistakable(secrets.values_in(data.decode(errors="replace"))))
        return named or secrets.is_private_key(data)

    def values_in(self, data: bytes, new_path: str = "") -> list[bytes]:
        name = os.fsencode(new_path)
        held = (v for v in self._values if v in data or v in name or secrets.wide(v) in data)
        return [value for value in held if not self._is_public(value)]

    def _is_public(self, value: bytes) -> bool:
        if value not in self._public:
            found = self.repo.run("grep", "-qF", "-f", "-", self.base, "--", stdin=value, ok=None)
            self._public[value] = found.status == 0
        return self._public[value]

    def in_commits(self, names: Collection[str]) -> list[str]:
        """The paths at which these commits add a secret, even if a later one takes it out."""
        if not names:
            return []
        listed = plumbing.lines(names)
        asked = ("--stdin", "-r", "-c", "-z", "--raw", "--root", "--no-commit-id", "-M100%")
        fields = iter(self.repo.ask("diff-tree", *asked, stdin=listed).fields)
        written: list[tuple[str, str, bool]] = []
        for header in fields:
            *_, blob, change = header.split()
            old = path = next(fields)
            if change == "R100":
                path = next(fields)
            moved_in = change == "R100" and not files.is_secret(old)
            if blob.strip("0"):
                written.append((path, blob, moved_in or not change.strip("A")))
        sizes = self.repo.reader.sizes([blob for _, blob, _ in written])
        found = []
        for (path, blob, new), size in zip(written, sizes, strict=True):
            small = size is not None and size < MAX_SCANNED
            data = (self.repo.reader.contents([blob])[0] or b"") if small else b""
            secret = new and self.is_secret_file(path, data)
            values = self.values_in(data, path if new else "")
            if values or (secret and not self.repo("ls-tree", self.base, "--", path)):
                found.append(path)
        return list(dict.fromkeys(found))
