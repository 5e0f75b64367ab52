"""What `gate` answers."""

from typing import TypedDict

from gitmission.model.status import BlockerRow


class Proof(TypedDict):
    """A command that was run just now."""

    command: str
    origin: str
    passed: bool
    output: str


class Ruling(TypedDict):
    open: bool
    commit: str | None
    base: str
    missions: list[str]
    """Those whose work was found. With none, there was nothing to judge."""
    blockers: list[BlockerRow]
    proved: list[Proof]
    from_record: list[str]
    """What was believed, and not tried again."""
