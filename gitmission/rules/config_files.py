"""Put one entry of ours into another program's config file, and take it out again."""

import contextlib
import tomllib
from typing import Any, NamedTuple

import tomlkit

from gitmission.model import jsonc


class Entry(NamedTuple):
    file: str
    keys: tuple[str, ...]
    value: dict[str, Any]
    listed: bool = False
    """It is one element of the list at `keys`, and not the value there."""


class Theirs(Exception):
    """The user has an entry of their own in our place."""


def with_entry(text: str, entry: Entry) -> str:
    """Raises `ValueError` if the file cannot be read."""
    toml = entry.file.endswith(".toml")
    text = text if toml or text.strip() else "{}\n"
    depth, found = _descend(tomllib.loads(text) if toml else jsonc.load(text), entry.keys)
    if depth == len(entry.keys):
        if _ours(found, entry) is not None:
            return text
        if not (entry.listed and isinstance(found, list)) or _command(entry) in str(found):
            raise Theirs
        return jsonc.add(text, entry.keys, None, entry.value)
    value = _nested(entry.keys[depth + 1 :], [entry.value] if entry.listed else entry.value)
    if not toml:
        return jsonc.add(text, entry.keys[:depth], entry.keys[depth], value)
    with contextlib.suppress(tomllib.TOMLDecodeError):  # an inline table must take it inline
        tomllib.loads(appended := text + _table(text, entry))
        return appended if text else appended.lstrip()
    document = tomlkit.parse(text)
    _descend(document, entry.keys[:depth])[1][entry.keys[depth]] = value
    return document.as_string()


def _nested(keys: tuple[str, ...], value: Any) -> Any:
    return {keys[0]: _nested(keys[1:], value)} if keys else value


def _table(text: str, entry: Entry) -> str:
    """For the end of a TOML file. Anywhere else, it could take in the keys that follow it."""
    table = "\n" + tomlkit.dumps(_nested(entry.keys, entry.value))
    return table.replace("\n", "\r\n") if "\r\n" in text else table


def without_entry(text: str, entry: Entry) -> str:
    """What the entry alone kept from being empty goes with it. An empty result means no file."""
    toml = entry.file.endswith(".toml")
    tree = tomlkit.parse(text) if toml else jsonc.load(text.strip() or "{}")
    depth, found = _descend(tree, entry.keys)
    if depth < len(entry.keys):
        return text
    if (place := _ours(found, entry)) is None:
        if not entry.listed or _command(entry) in str(found):
            raise Theirs
        return text
    keys: jsonc.Keys = (*entry.keys, *place)
    if not toml:
        text = jsonc.remove(text, keys)
        while (keys := keys[:-1]) and jsonc.is_blank(text, keys):
            text = jsonc.remove(text, keys)
        return "" if "".join(text.split()) == "{}" else text
    table = _table(text, entry)
    if table.lstrip() in text:  # to tomlkit, the comments below a table are part of it
        above, _, below = text.partition(table.lstrip())
        text = above + below if below else above.removesuffix("\n").removesuffix("\r")
    else:
        del _at(tree, keys[:-1])[keys[-1]]
        text = tomlkit.dumps(tree)
    return text if text.strip() else ""


def _ours(found: Any, entry: Entry) -> tuple[int, ...] | None:
    if not entry.listed:
        return () if found == entry.value else None
    return (found.index(entry.value),) if isinstance(found, list) and entry.value in found else None


def _command(entry: Entry) -> str:
    """By which we know a hook of ours that the user has changed."""
    return str(entry.value["hooks"][0]["command"])


def _descend(tree: Any, keys: tuple[str, ...]) -> tuple[int, Any]:
    """How many of the keys are there, and what the last of those holds."""
    for depth, key in enumerate(keys):
        if not isinstance(tree, dict):
            raise ValueError(f"{'.'.join(keys[:depth]) or 'it'} does not hold keys and values")
        if key not in tree:
            return depth, tree
        tree = tree[key]
    return len(keys), tree


def _at(tree: Any, keys: jsonc.Keys) -> Any:
    for key in keys:
        tree = tree[key]
    return tree
