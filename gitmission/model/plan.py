"""A plan, as a person or the planner writes it."""

from typing import Annotated

from pydantic import Field

from gitmission.model.base import (
    BranchName,
    Command,
    Listed,
    Model,
    Name,
    Prose,
    Sentence,
    ValidatorKind,
)

MAX_FEATURES = 10_000
DEFAULT_MILESTONE = "main"


class FeatureSpec(Model):
    """One piece of work for one agent."""

    id: Name
    description: Sentence
    milestone: Annotated[Prose, Field(min_length=1, max_length=200)] = DEFAULT_MILESTONE
    needs: Annotated[list[str], Listed] | None = Field(
        None, description="Features that must land first. Left out: every feature above."
    )
    verify: Annotated[list[Command], Listed] = Field(
        default_factory=list, description="Commands that must pass for this feature to land."
    )
    fulfills: Annotated[list[str], Listed] = Field(
        default_factory=list, description="The assertions that this feature makes true."
    )
    agent: str | None = None


class Assertion(Model):
    """Something that is true of the finished product."""

    id: Name
    text: Sentence
    run: Command | None = Field(
        None, description="Decides the assertion. Left out: the user-testing validator does."
    )


class Plan(Model):
    id: Name | None = Field(None, description="Left out: a slug of the title.")
    title: Sentence
    goal: Prose = ""
    base: BranchName | None = Field(None, description="Left out: the current branch.")
    checks: Annotated[list[Command], Listed] | None = None
    validators: Annotated[list[ValidatorKind], Listed] | None = None
    features: list[FeatureSpec] = Field(min_length=1, max_length=MAX_FEATURES)
    assertions: list[Assertion] = Field(default_factory=list, max_length=MAX_FEATURES)
