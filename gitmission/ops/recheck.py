"""`gate --recheck`: run the commands again, and believe no recorded result."""

from gitmission.local import marks
from gitmission.local.settings import FILE
from gitmission.model.document import parse
from gitmission.model.mission import Mission
from gitmission.model.ruling import Proof, Ruling
from gitmission.model.settings import Settings
from gitmission.model.status import BlockerRow
from gitmission.ops import checking, trust
from gitmission.ops.project import Project
from gitmission.rules import plan
from gitmission.rules.attempts import failure_of


def add(
    project: Project,
    ruling: Ruling,
    missions: list[Mission],
    bases: list[str],
    approve: trust.Approve | None,
    asked: str,
) -> None:
    """The settings are those committed on `bases`: the work under test cannot choose them."""
    committed = [settings for tip in bases if (settings := _committed(project, tip))]
    origins = {check: "the base's settings" for one in committed for check in one.checks}
    for mission in missions:
        done = [feature for feature in mission.features.values() if feature.status == "done"]
        own = plan.commands(mission.head.checks, done, mission.head.assertions)
        approved = marks.approved(project.repo.local, mission.id)
        foreign = [c for c in own if c not in origins and c not in approved]
        trust.require_yes(mission.id, foreign, approve, asked)
        origins |= {c: f"the mission {mission.id}" for c in own if c not in origins}
    name = missions[-1].id
    settings = _to_run_with(project, ruling, committed)
    assert ruling["commit"]
    for ran in checking.run_on(project, settings, name, ruling["commit"], list(origins)):
        output = project.unguarded_writer.mask.secrets(ran.output) if ran.output else ""
        origin = origins[ran.command]
        ruling["proved"].append(
            Proof(command=ran.command, origin=origin, passed=ran.passed, output=output)
        )
        if not ran.passed:
            step = f"fix it on mission/{name}, then: git mission run {name}"
            ruling["blockers"].append(BlockerRow(code="check", message=failure_of(ran), next=step))
            ruling["open"] = False


def _committed(project: Project, commit: str) -> Settings | None:
    (data,) = project.repo.reader.contents([f"{commit}:{FILE}"])
    hint = f"Correct {FILE} on the base."
    return None if data is None else parse(Settings, data, f"{commit[:8]}:{FILE}", hint)


def _to_run_with(project: Project, ruling: Ruling, committed: list[Settings]) -> Settings:
    """A checkout's settings count where no commit has them, for then the user wrote them."""
    if not project.repo.commit_of("HEAD") or _committed(project, "HEAD") is None:
        return committed[0] if committed else project.settings
    if not committed:
        project.note(f"{ruling['base']} has no committed {FILE}, so it adds no checks")
    return committed[0] if committed else Settings()
