"""`report`: a mission, written up for a reviewer."""

from gitmission.git import branch as branches
from gitmission.model.report import Report
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.rules.report import compose


def report(project: Project, mission: str | None = None) -> Report:
    """The verdict, what needs a human eye, and the evidence behind both."""
    found = find.mission(project, mission)
    attempts = [(f.id, attempt.task) for f in found.features.values() for attempt in f.attempts]
    branch = None if found.head.state == "merged" else branches.read(project.repo, found)
    return compose(found, branch, project.record.accounts(found.id, attempts))
