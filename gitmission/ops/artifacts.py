"""`artifact`: specs, notes and conventions, kept with a mission and laid into its worktrees."""

from typing import TypedDict

from gitmission.errors import BadInput
from gitmission.model.document import nearest
from gitmission.model.mission import Event, Mission
from gitmission.ops import find
from gitmission.ops.project import Project
from gitmission.rules import artifacts, steering

FOLDER = "artifacts"


class Artifact(TypedDict):
    mission: str
    name: str
    bytes: int


def put(project: Project, mission: str | None, name: str, data: bytes) -> Artifact:
    """Add an artifact or replace it. Agents that start from now on are given it."""
    writer = project.writer
    path = f"{FOLDER}/{name}"
    owner = find.mission_id(project, mission)
    kept = artifacts.shareable(name, data, writer.mask)

    def decide(found: Mission) -> Event | None:
        steering.require_unfinished(found)
        artifacts.require_usable(name, writer.files(owner, FOLDER), writer.mask)
        unchanged = writer.read(owner, [path]) == [kept]
        return None if unchanged else Event(f"put the artifact {name}", files={path: kept})

    writer.update(owner, decide)
    if kept != data:
        project.note(f"secrets or paths of this machine in {name} were hidden")
    return Artifact(mission=owner, name=name, bytes=len(kept))


def get(project: Project, mission: str | None, name: str) -> bytes:
    owner = find.mission(project, mission).id
    if name not in (known := project.record.files(owner, FOLDER)):
        raise BadInput(
            f"{owner} has no artifact {name!r}{nearest(name, known)}.",
            f"See them with: git mission artifact list {owner}",
        )
    return project.record.read(owner, [f"{FOLDER}/{name}"])[0] or b""


def listed(project: Project, mission: str | None = None) -> list[Artifact]:
    owner = find.mission(project, mission).id
    names = project.record.files(owner, FOLDER)
    contents = project.record.read(owner, [f"{FOLDER}/{name}" for name in names])
    return [
        Artifact(mission=owner, name=name, bytes=len(data or b""))
        for name, data in zip(names, contents, strict=True)
    ]
