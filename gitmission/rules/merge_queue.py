"""The order in which finished work is checked, and the search for a batch's culprit."""

from dataclasses import dataclass, field, replace
from typing import Self

WHOLE_BRANCH = "`*`"
"""Reserved like a file, by a feature that has lost the same race twice. All work touches it."""


@dataclass(frozen=True)
class Queue:
    waiting: dict[str, frozenset[str]] = field(default_factory=dict)
    """Candidates in order of arrival, with the files that each changes."""
    suspects: tuple[str, ...] = ()
    """Candidates that failed together."""

    def add(self, name: str, files: frozenset[str]) -> Self:
        return replace(self, waiting={**self.waiting, name: files | {WHOLE_BRANCH}})

    def without(self, names: list[str]) -> Self:
        """These have landed, or are gone for a reason that says nothing of the others."""
        return replace(
            self,
            waiting={name: files for name, files in self.waiting.items() if name not in names},
            suspects=tuple(name for name in self.suspects if name not in names),
        )

    def failed(self, batch: list[str]) -> Self:
        """A batch of one is to blame and leaves. A larger one is split from now on."""
        if len(batch) == 1:
            return replace(self.without(batch), suspects=())
        return replace(self, suspects=tuple(batch))

    def in_play(self, batch: list[str]) -> set[str]:
        """The files of the batch that is being checked and of the suspects: no reservation holds
        those back, so a feature that needs them is better started after they have landed."""
        return {path for name in (*batch, *self.suspects) for path in self.waiting.get(name, ())}

    def next_batch(self, reserved: dict[str, str]) -> list[str]:
        """`reserved` maps a file to the feature that lost a race on it and is trying again."""
        if self.suspects:
            return list(self.suspects[: (len(self.suspects) + 1) // 2])
        owners = {reserved[WHOLE_BRANCH]} if WHOLE_BRANCH in reserved else set(reserved.values())
        free = [
            name
            for name, files in self.waiting.items()
            if name in owners or files.isdisjoint(reserved)
        ]
        return sorted(free, key=lambda name: name not in owners)
