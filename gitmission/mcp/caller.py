"""Who is calling: an agent, unless its user has been asked and has said yes."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Annotated, Any

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import BaseModel, Field

from gitmission.model.text import one_line
from gitmission.ops import consent
from gitmission.ops.project import Project


@contextlib.contextmanager
def opened(
    context: Context[Any, Any], note: Callable[[str], None] = lambda _: None
) -> Iterator[Project]:
    """A project for one call, so that no setting and no git config is ever stale."""
    client = context.session.client_params
    name = one_line(client.client_info.name, 60) if client else "an agent"
    project = Project(agent=f"{name} (over MCP)", note=note)
    try:
        yield project
    finally:
        project.repo.reader.close()


class Answer(BaseModel):
    # It has no default, so a client that accepts every form unseen approves nothing.
    approve: bool = Field(description="This is recorded as your decision, under your name.")


def _ask(context: Context[Any, Any], word: Callable[[Project], str | None]) -> Any:
    can = context.client_capabilities and context.client_capabilities.elicitation
    if not can or (can.form is None and can.url is not None):
        return None
    with opened(context) as project:
        question = word(project)
        return question and Elicit(project.writer.mask.secrets(question), Answer)


def _to_dismiss(context: Context[Any, Any], items: list[str], reason: str) -> Elicit[Answer] | None:
    asked: Elicit[Answer] | None = _ask(context, lambda p: consent.to_dismiss(p, items, reason))
    return asked


def _to_cancel(context: Context[Any, Any], target: str, reason: str) -> Elicit[Answer] | None:
    asked: Elicit[Answer] | None = _ask(context, lambda p: consent.to_cancel(p, target, reason))
    return asked


ToDismiss = Annotated[ElicitationResult[Answer], Resolve(_to_dismiss)]
ToCancel = Annotated[ElicitationResult[Answer], Resolve(_to_cancel)]


def acting(project: Project, answer: ElicitationResult[Answer]) -> Project:
    """With a yes, the project acts for the person. Without, the operation refuses the agent."""
    given = answer.data if isinstance(answer, AcceptedElicitation) else Answer(approve=False)
    if given and given.approve:
        project.agent = None
    elif given:
        project.note("The user was asked, and did not approve. Do not look for another way.")
    return project
