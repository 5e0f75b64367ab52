"""What any command does in passing, so that the record agrees with git."""

from gitmission.model.mission import Event, Mission
from gitmission.model.record import Merge
from gitmission.ops.project import Project


def catch_up(project: Project) -> None:
    """Record the complete missions that were merged with plain git."""
    repo = project.repo
    for summary in project.record.summaries():
        if summary["state"] != "complete" or not (base := repo.branch_tip(summary["base"])):
            continue
        tip = project.record.load(summary["id"]).tip
        if tip and repo.is_ancestor(tip.commit, base):
            merge = Merge(commit=base, by=project.signature())

            def merged(mission: Mission, merge: Merge = merge) -> Event:
                return Event("merged", [mission.head.but(state="merged", merge=merge)])

            project.unguarded_writer.update(summary["id"], merged)
