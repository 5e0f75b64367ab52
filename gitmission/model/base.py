"""The base model and the field types that all documents share."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
)

from gitmission.model.names import id_problem


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


def _name(value: str) -> str:
    if problem := id_problem(value):
        raise ValueError(f"{value[:100]!r} cannot name a file and a branch: {problem}")
    return value


def _branch(value: str) -> str:
    if re.search(r"^-|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{", value):
        raise ValueError(f"{value[:100]!r} is not the name of a branch")
    return value


def _filled(value: str) -> str:
    if not value.strip():
        raise ValueError("it is empty")
    return value.strip()


def _runnable(value: str) -> str:
    if "\0" in value:
        raise ValueError("a command cannot hold a NUL character")
    return _filled(value)


def _masked(value: str, info: SerializationInfo) -> str:
    return info.context(value) if info.context else value


def _word(separator: str) -> BeforeValidator:
    return BeforeValidator(
        lambda v: re.sub(r"[-_ ]", separator, v.strip().lower()) if isinstance(v, str) else v
    )


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | dict) else value


Name = Annotated[str, AfterValidator(_name)]
ObjectId = Annotated[str, AfterValidator(lambda value: value and _name(value))]
"""A commit or a tree. A record can come from anywhere, and git must not take this as an option."""
BranchName = Annotated[str, AfterValidator(_branch)]
Command = Annotated[str, AfterValidator(_runnable)]
Prose = Annotated[str, PlainSerializer(_masked)]
"""Free text. A dump that is given a masking function as its context hides secrets in it."""
Sentence = Annotated[Prose, AfterValidator(_filled)]

Listed = BeforeValidator(_listed)
"""Lets one value stand for a list of one."""

ValidatorKind = Annotated[Literal["scrutiny", "user-testing"], _word("-")]
Role = Annotated[Literal["planner", "worker", "scrutiny", "user-testing", "task"], _word("-")]
Severity = Annotated[Literal["blocking", "non_blocking", "suggestion"], _word("_")]
Outcome = Annotated[Literal["success", "partial", "failure"], _word("_")]
Finding = Annotated[Literal["passed", "failed", "blocked"], _word("_")]
Mode = Annotated[Literal["background", "foreground", "ask"], _word("_")]
