"""Expected failures. Each says what happened and what to try next."""


class MissionError(Exception):
    """Something stands in the way that a person has to settle."""

    exit_status = 1

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}"


class Refused(MissionError):
    """The request was understood, and the gate or an invariant forbids it."""


class BadInput(MissionError):
    """A wrong argument, file or setting. Nothing was written."""

    exit_status = 2


class GitFailed(MissionError):
    """Git itself reported an error."""
