"""What an agent says when it has finished. All of it is a claim."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gitmission.model.base import Finding, Listed, Model, Outcome, Prose, Sentence, Severity
from gitmission.model.document import MAX_HANDOFF, parse

MAX_SAID = 500  # each becomes an item that someone must settle
_NOTHING = {"", "-", "none", "nothing", "n/a", "no", "false", "unknown"}


def _says_nothing(value: Any) -> bool:
    return isinstance(value, str) and value.strip().rstrip(".").lower() in _NOTHING


def _entries(value: Any) -> Any:
    return [v for v in value if not _says_nothing(v)] if isinstance(value, list) else value


Said = BeforeValidator(_entries)
OrNothing = BeforeValidator(lambda value: None if _says_nothing(value) else value)


class Claim(Model):
    command: Prose
    exit_code: int | None = None
    observation: Prose = ""


class Tests(Model):
    added: Annotated[list[Prose], Listed] = []
    coverage: Prose = ""


class Issue(Model):
    severity: Severity
    description: Sentence
    suggested_fix: Prose = ""


class Ruling(Model):
    status: Finding
    evidence: Prose = ""


class Handoff(Model):
    outcome: Outcome
    summary: Sentence
    left_undone: Annotated[list[Sentence], Field(max_length=MAX_SAID), Said, Listed] = []
    verification: Annotated[list[Claim], Listed] = []
    tests: Tests | None = None
    issues: Annotated[list[Issue], Field(max_length=MAX_SAID), Said, Listed] = []
    no_change: Annotated[Prose | None, OrNothing] = Field(
        None, description="The reason, when success needed no change."
    )
    assertions: Annotated[dict[Prose, Ruling], BeforeValidator(lambda v: v or {})] = {}
    cost_usd: Annotated[float | None, OrNothing] = Field(None, ge=0, lt=1e9)


def read_handoff(data: bytes, source: str = "handoff") -> Handoff:
    return parse(Handoff, data, source, "Correct the handoff, then try again.", MAX_HANDOFF)
