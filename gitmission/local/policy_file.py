"""The user's `bg-subagents/policy.jsonc`, which lies beneath our own settings."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.local.settings import read_input
from gitmission.model.document import parse
from gitmission.model.settings import Policy

MAX_SIZE = 64 * 1024  # its parser is slow


def beneath(ours: Policy) -> Policy:
    """Our policy over that file's. Its other keys are another tool's business."""
    merged = _read().model_dump()
    for key, value in ours.model_dump(exclude_unset=True).items():
        merged[key] = merged[key] | value if isinstance(value, dict) else value
    return Policy.model_validate(merged)


def _read() -> Policy:
    folders = places.config_home(), Path.home() / ".config"
    paths = (folder / "bg-subagents" / "policy.jsonc" for folder in folders)
    if not (path := next(filter(Path.exists, paths), None)):
        return Policy()
    from gitmission.model import jsonc

    hint = f"Correct {path}, or say --foreground or --background."
    if len(data := read_input(path, hint, MAX_SIZE)) > MAX_SIZE:
        raise BadInput(f"{path}: larger than the limit of {MAX_SIZE // 1024} KB", hint)
    try:
        text = data.decode(json.detect_encoding(data))
        tree: Any = {} if jsonc.is_empty(text) else jsonc.load(text)
    except (ValueError, RecursionError) as error:
        cause = str(error).removeprefix("<string>:")
        raise BadInput(f"{path}:{cause}: this is not JSON with comments", hint) from None
    if isinstance(tree, dict):  # a misspelling of one of our keys stays, to be named
        ours = list(Policy.model_fields)
        tree = {k: v for k, v in tree.items() if get_close_matches(k.lower(), ours, cutoff=0.8)}
    try:
        return parse(Policy, json.dumps(tree).encode(), "", hint)
    except BadInput as error:  # the lines that it names are not the file's
        raise BadInput(error.message.replace(":1: ", f"{path}: "), hint) from None
