"""Factory's files as they are found: the schema, and the ways in which real ones stray from it."""

import json
import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gitmission.errors import BadInput
from gitmission.model.base import Command, ValidatorKind
from gitmission.model.plan import MAX_FEATURES, Assertion

HINT = "Nothing was written. Correct the file, then run the command again."


def _text(value: Any) -> str:
    """An object stands for the text in it."""
    if isinstance(value, dict):
        value = list(value.values())
    return "; ".join(_texts(value)) if isinstance(value, list) else str(value).strip()


def _texts(value: Any) -> list[str]:
    return list(filter(None, map(_text, value if isinstance(value, list) else [value])))


def _entries(value: Any) -> Any:
    """Features may be keyed by their ids. An entry that is no object describes nothing."""
    if isinstance(value, dict):
        return [{"id": key} | entry for key, entry in value.items() if isinstance(entry, dict)]
    return [e if isinstance(e, dict) else {} for e in value] if isinstance(value, list) else value


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[str], BeforeValidator(_texts)]


class _Loose(BaseModel):
    """Keys are matched whatever their letter case, `_` or `-`. Unknown ones are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, tree: Any) -> Any:
        if not isinstance(tree, dict):
            return tree
        return {re.sub(r"[-_\s]", "", key).lower(): value for key, value in tree.items()}


def _named(*keys: str) -> Any:
    return Field(default_factory=list, validation_alias=AliasChoices(*keys))


class ExactFeature(_Loose):
    """What `export` added to a feature."""

    kind: str = "work"
    needs: list[str] | None = None
    verify: list[Command] = []
    agent: str | None = None


class ExactPlan(_Loose):
    id: str | None = None
    title: str = ""
    goal: str = ""
    checks: list[Command] = []
    validators: list[ValidatorKind] = []
    assertions: list[Assertion] = []


class SourceFeature(_Loose):
    id: Text = ""
    title: Text = Field("", validation_alias=AliasChoices("title", "name"))
    description: Text = ""
    skillname: Text = ""
    milestone: Text = ""
    status: Text = "pending"
    preconditions: Texts = []
    dependencies: Texts = _named("dependencies", "dependson", "needs")
    expected: Texts = _named("expectedbehavior", "expectedbehaviour", "acceptancecriteria")
    steps: Texts = _named("verificationsteps", "verification")
    fulfills: Texts = _named("fulfills", "fulfils")
    exact: ExactFeature | None = Field(None, validation_alias="gitmission")

    @property
    def validates(self) -> bool:
        return bool(re.match(r"(scrutiny|user.testing).validator", self.skillname or self.id, re.I))


class Source(_Loose):
    """`features.json`"""

    features: Annotated[list[SourceFeature], BeforeValidator(_entries)] = Field(
        min_length=1, max_length=MAX_FEATURES
    )
    exact: ExactPlan | None = Field(None, validation_alias="gitmission")

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, tree: Any) -> Any:
        return {"features": tree} if isinstance(tree, list) else tree


def decoded(data: bytes, path: str) -> str:
    try:
        return re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}:{line}: this is not UTF-8 text; save it as UTF-8", HINT) from None
