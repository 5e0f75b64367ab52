"""`gate` and `complete`: ask whether a mission may be merged."""

from gitmission.errors import Refused
from gitmission.git import branch as branches
from gitmission.model.mission import Event, Mission
from gitmission.model.status import Status
from gitmission.model.text import listing
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import steering
from gitmission.rules.gate import blockers


def complete(project: Project, mission: str | None = None) -> Status:
    """Mark a mission complete. Refused while anything blocks it."""

    def decide(found: Mission) -> Event | None:
        if standing := blockers(found, branches.read(project.repo, found)):
            lines = listing([f"\n  {blocker.message}" for blocker in standing])
            raise Refused(f"{found.id} is not complete:{lines}", f"Next: {standing[0].next}")
        return None if found.head.state == "merged" else steering.set_state(found, "complete")

    name = find.mission_id(project, mission)
    project.writer.update(name, decide)
    return status(project, name)
