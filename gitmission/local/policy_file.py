"""The user's `bg-subagents/policy.jsonc`, which lies beneath our own settings."""

import json
from pathlib import Path
from typing import Any

from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.local.settings import read_input
from gitmission.model.document import parse
from gitmission.model.settings import Policy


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
    import json5

    hint = f"Correct {path}, or say --foreground or --background."
    data = read_input(path, hint)
    try:
        tree: Any = json5.loads(data.decode(json.detect_encoding(data)).strip() or "{}")
    except (ValueError, RecursionError) as error:
        cause = str(error).removeprefix("<string>:")
        raise BadInput(f"{path}:{cause}: this is not JSON with comments", hint) from None
    if isinstance(tree, dict):
        tree = {key: value for key, value in tree.items() if key in Policy.model_fields}
    try:
        return parse(Policy, json.dumps(tree).encode(), "", hint)
    except BadInput as error:  # the lines that it names are not the file's
        raise BadInput(error.message.replace(":1: ", f"{path}: "), hint) from None
