"""What an attempt did or left that is no part of its commit, and that a person should know of."""

from collections.abc import Iterator

from gitmission.model.job import AgentResult
from gitmission.model.record import Feature
from gitmission.model.text import listing
from gitmission.rules.draft import Draft


def notes(result: AgentResult, kept: str) -> Iterator[str]:
    """For whoever is at this machine. `kept` is where the attempt's secret files are."""
    name = result.feature or result.task
    work = result.work
    if work and work.left_out:
        yield f"{name} left secret files, which stay in {kept}: {listing(work.left_out)}"
    if work and work.redacted:
        yield f"{name} wrote secrets into files, which stay in {kept}: {listing(work.redacted)}"
    if work and work.stranded:
        yield f"{name} {_stranded(result, work.stranded)}"
    for deed in result.strayed:
        yield f"the agent of {name} {deed}"


def _stranded(result: AgentResult, paths: list[str]) -> str:
    return f"left work inside submodules, which is kept in {result.worktree}: {listing(paths)}"


def raise_items(draft: Draft, feature: Feature | None, result: AgentResult) -> None:
    """Nothing is put back for the user: only they know what it should be."""
    who = f"the agent of {feature.id}" if feature else "the planner"
    if result.strayed:
        draft.add_item(
            feature,
            kind="outside",
            severity="blocking",
            description=f"{who} {listing(result.strayed, 4)}",
            detail="\n".join(result.strayed),
        )
    if result.work and result.work.stranded:
        draft.add_item(
            feature,
            kind="outside",
            severity="non_blocking",
            description=f"{who} {_stranded(result, result.work.stranded)}",
            detail="\n".join(result.work.stranded),
        )
