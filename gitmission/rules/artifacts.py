"""What may be kept with a mission as an artifact, and under which name."""

import json
import unicodedata

from gitmission.errors import BadInput
from gitmission.model.document import MAX_PLAN, MEGABYTE
from gitmission.rules import files
from gitmission.rules.secrets import Mask

MAX_NAME = 200
_RENAME = "Nothing was written. Give it another name with --name."


def require_usable(name: str, others: list[str], mask: Mask) -> None:
    """The name becomes a path in git and in worktrees, on file systems that ignore case too."""
    parts = name.split("/")
    odd = any(p != p.strip() or p.lower().rstrip(". ") in ("", ".git", "git~1") for p in parts)
    if odd or not name.isprintable() or "\\" in name or len(name.encode()) > MAX_NAME:
        cause = f"use a relative path of at most {MAX_NAME} bytes, such as api/spec.md"
        raise BadInput(f"{name[:MAX_NAME]!r} cannot name an artifact: {cause}.", _RENAME)
    if files.is_secret(name) or mask.secrets(name) != name:
        raise BadInput(
            f"{mask.secrets(name)} looks like a secret, and artifacts are shared with the record.",
            "To give worktrees such a file, list it under 'copy:' in .gitmission.yaml.",
        )
    mine = _folded(name)
    for other in others:
        if other != name and (mine.startswith(_folded(other)) or _folded(other).startswith(mine)):
            raise BadInput(f"{name} cannot stand beside the artifact {other}.", _RENAME)


def _folded(name: str) -> str:
    return f"{unicodedata.normalize('NFC', name).casefold()}/"


def shareable(name: str, data: bytes, mask: Mask) -> bytes:
    """The content with its secrets and home paths hidden. Where it has none, the same bytes."""
    if len(data) > MAX_PLAN:
        raise BadInput(
            f"{name} is larger than the limit of {MAX_PLAN // MEGABYTE} MB.",
            "Nothing was written. Commit it to the project, or keep a part of it.",
        )
    encoding: str = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode(encoding := "latin-1")
    if "\0" not in text:
        return data if (masked := mask(text)) == text else masked.encode(encoding)
    if mask.secrets(text) != text:
        raise BadInput(
            f"{name} holds a secret, which cannot be hidden in a file that is not text.",
            "Nothing was written. Take the secret out, then run the command again.",
        )
    return data
