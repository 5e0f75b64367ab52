"""What the planner answers when it is shown a milestone's loose ends."""

from typing import Annotated

from pydantic import Field

from gitmission.model.base import Listed, Model, Prose, Sentence

MAX_STEPS = 8


class Fix(Model):
    items: Annotated[list[str], Listed] = Field(min_length=1)
    description: Sentence


class Split(Model):
    feature: str
    steps: Annotated[list[Sentence], Listed] = Field(min_length=1, max_length=MAX_STEPS)
    rest: Sentence


class Dismissal(Model):
    item: str
    reason: Sentence


class Spent(Model, extra="ignore"):
    cost_usd: float | None = Field(None, ge=0)


class Sorting(Spent, extra="forbid"):
    """It has no place for a command or an assertion: triage cannot change what judges the work."""

    summary: Prose = ""
    fixes: Annotated[list[Fix], Listed] = []
    splits: Annotated[list[Split], Listed] = []
    dismissals: Annotated[list[Dismissal], Listed] = []
