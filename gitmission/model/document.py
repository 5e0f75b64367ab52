"""Read a file into a model, and word what is wrong with it by file, line and cause."""

import bisect
import difflib
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gitmission.errors import BadInput
from gitmission.model import yamlio
from gitmission.model.text import one_line
from gitmission.model.yamlio import Location

MEGABYTE = 1024 * 1024
MAX_PLAN = 10 * MEGABYTE  # also an artifact
MAX_HANDOFF = MEGABYTE
MAX_PROBLEMS = 20

Problem = tuple[Location, str]
M = TypeVar("M", bound=BaseModel)


def parse(
    model: type[M],
    data: bytes,
    source: str,
    hint: str,
    limit: int = MAX_PLAN,
    check: Callable[[M], Iterable[Problem]] = lambda _: (),
) -> M:
    """The document in `data`. `check` finds the problems that no single field shows."""
    require_size(data, source, hint, limit)
    try:
        tree = yamlio.load(data, yamlio.MAX_ENTRIES if limit <= MAX_PLAN else yamlio.MAX_NODES)
    except yamlio.YamlProblem as problem:
        raise BadInput(f"{source}:{problem.line}: {problem.cause}", hint) from None
    try:
        document = model.model_validate({} if tree is None else tree)
        problems = list(check(document))
    except ValidationError as error:
        details = error.errors(include_url=False)[: MAX_PROBLEMS + 1]
        problems = [(detail["loc"], _cause(model, detail)) for detail in details]
    if not problems:
        return document
    located = sorted((yamlio.line_of(tree, at), cause) for at, cause in problems)
    lines = [f"{source}:{line}: {one_line(cause, 400)}" for line, cause in located[:MAX_PROBLEMS]]
    if len(problems) > MAX_PROBLEMS:
        lines.append("… and more")
    raise BadInput("\n".join(lines), hint)


def require_size(data: bytes, source: str, hint: str, limit: int = MAX_PLAN) -> None:
    if len(data) > limit:
        raise BadInput(f"{source}: larger than the limit of {limit // MEGABYTE} MB", hint)


def read_text(data: bytes, source: str) -> str:
    """A file of prose, however an editor saved it."""
    require_size(data, source, "Shorten it, then run the command again.")
    try:
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n")
    except UnicodeDecodeError:
        hint = "Save it as UTF-8, then run the command again."
        raise BadInput(f"{source}: this is not UTF-8 text", hint) from None


def nearest(word: str, known: Iterable[str]) -> str:
    """A ' (did you mean …?)' for the end of a message, or nothing."""
    by_lower = {name.lower(): name for name in known}
    word = word[:100].lower()
    names = sorted(by_lower)  # of very many, only its neighbours in the alphabet are compared
    place = bisect.bisect(names, word)
    close = difflib.get_close_matches(word, names[max(place - 200, 0) : place + 200], n=1)
    return f" (did you mean {by_lower[close[0]]!r}?)" if close else ""


def _cause(model: type[BaseModel], detail: ErrorDetails) -> str:
    keys = [step for step in detail["loc"] if isinstance(step, str) and step != "[key]"]
    key = keys[-1] if keys else "the file"
    found = detail["input"]
    match detail["type"]:
        case "extra_forbidden":
            known = _keys_at(model, keys[:-1])
            advice = nearest(key, known) or f" (use: {', '.join(known)})"
            return f"unknown key {key!r}{advice}"
        case "missing":
            return f"{key!r} is missing"
        case "value_error":
            return f"{key}: {detail['ctx']['error']}"
        case "literal_error":
            return f"{key}: expected {detail['ctx']['expected']}, not {one_line(str(found), 40)!r}"
        case "model_type" | "dict_type":
            return f"{key}: expected 'key: value' pairs"
        case "string_type" if isinstance(found, dict):
            return f"{key}: expected text; put quotes around text that holds ': '"
    return f"{key}: {detail['msg'][0].lower()}{detail['msg'][1:]}"


def _keys_at(model: type[BaseModel], keys: list[str]) -> list[str]:
    for key in keys:
        if field := model.model_fields.get(key):
            model = next(_models_in(field.annotation), model)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
