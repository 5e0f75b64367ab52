"""`report`: a mission, written up for a reviewer."""

from gitmission.errors import BadInput
from gitmission.git import branch as branches
from gitmission.git.record import Record
from gitmission.model.mission import Mission
from gitmission.model.report import Report
from gitmission.model.text import listing
from gitmission.ops import find, revision
from gitmission.ops.gate import gate
from gitmission.ops.project import Project
from gitmission.rules.report import compose


def report(project: Project, mission: str | None = None) -> Report:
    """The verdict, what needs a human eye, and the evidence behind both."""
    repo = project.repo
    record = project.record if project.record.tip() else revision.newest_record(project)
    if record is project.record:
        found = find.mission(project, mission)
        tip = None
    else:
        found = _fetched(project, record, mission)
        tip = branches.last_known_tip(repo, found)
    branch = None if found.head.state == "merged" else branches.read(repo, found, tip)
    return compose(found, branch, record.accounts(found.id, found.attempts()))


def _fetched(project: Project, record: Record, name: str | None) -> Mission:
    """A checkout in CI has only a fetched record. There, no name means the mission under test."""
    every = record.summaries()
    known = [summary["id"] for summary in every]
    if name is None:
        unmerged = [summary["id"] for summary in find.unmerged(every)]
        meant = gate(project)["missions"][-1:] or unmerged or known[-1:]
    else:
        meant = [name.removeprefix("mission/")]
    if len(meant) != 1 or meant[0] not in known:
        raise BadInput(
            f"There is no mission {name!r}." if name else "HEAD holds no mission's work.",
            f"Name one of: {listing(known)}",
        )
    return record.load(meant[0])
