"""`gate` and `complete`: ask whether a mission may be merged."""

import os
import shlex

from gitmission.errors import Refused
from gitmission.git import branch as branches
from gitmission.local import marks, runs
from gitmission.model.mission import Event, Mission
from gitmission.model.ruling import Ruling
from gitmission.model.status import Status
from gitmission.model.text import below
from gitmission.ops import find, revision, trust
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import merging, steering
from gitmission.rules.gate import Blocker, blockers

# The target of a pull request, as GitHub Actions and GitLab CI name it.
TARGETS = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")


def gate(
    project: Project,
    target: str | None = None,
    again: bool = False,
    base: str | None = None,
    approve: trust.Approve | None = None,
    unattended: bool = False,
) -> Ruling:
    """`target` is a mission or a revision. With `again`, the commands are run and not believed.

    `unattended` says that nobody can be asked, so that a CI job needs no `approve`.
    """
    repo = project.repo
    record = revision.newest_record(project)
    given = base or next(filter(None, map(os.environ.get, TARGETS)), None)
    known = [summary["id"] for summary in record.summaries()]
    names_one = (target or "").removeprefix("mission/").lower() in map(str.lower, known)
    if record is project.record and (names_one or target is None):
        mission = find.mission(project, target)
        branch = branches.read(repo, mission)
        missions = [mission]
        standing = merging.entry_blockers(mission, branch)
        merged_as = mission.head.merge.commit if mission.head.merge else None
        commit = branch.tip if branch else merged_as
        given = base  # a mission has a base of its own, whatever CI's target is
        named = base or mission.head.base
        onto = revision.base_named(repo, named) if again else revision.Base(named, [])
    else:
        commit = revision.commit_of(project, record, target, known)
        onto = (
            revision.base_named(repo, given)
            if given
            else revision.likely_base(repo, record, commit)
        )
        missions, standing = revision.judge(repo, record, commit, onto)
    ruling = Ruling(
        open=not standing,
        commit=commit,
        base=onto.name,
        missions=[mission.id for mission in missions],
        blockers=standing,
        proved=[],
        from_record=[line for m in missions for line in merging.claims(m, commands=not again)],
    )
    if again and missions and commit:
        from gitmission.ops import recheck  # it brings in the engine

        # The record names the base, so on its own that could choose which checks count.
        default = [] if given else revision.default_base(repo).tips[:1]
        if unattended and _is_ci_job(project, target, known):
            approve = bool  # yes to any commands
        asked = shlex.join(filter(None, ["gate", target, base and f"--base={base}", "--recheck"]))
        recheck.add(project, ruling, missions, [*onto.tips[:1], *default], approve, asked)
    return ruling


def _is_ci_job(project: Project, target: str | None, known: list[str]) -> bool:
    """It asks about a revision, whose code it means to run, in a clone where nobody works."""
    a_revision = target is not None and target.lower() not in map(str.lower, known)
    return (a_revision or not project.record.tip()) and not marks.any_approved(project.repo.local)


def refusal(project: Project, name: str, verdict: str, standing: list[Blocker]) -> Refused:
    step = standing[0].next
    if step == f"git mission run {name}" and runs.lock(project.repo.local, name).held():
        step = f"git mission status {name} --watch"
    return Refused(below(f"{name} {verdict}:", [b.message for b in standing]), f"Next: {step}")


def complete(project: Project, mission: str | None = None) -> Status:
    """Mark a mission complete. Refused while anything blocks it."""

    def decide(found: Mission) -> Event | None:
        if standing := blockers(found, branches.read(project.repo, found)):
            raise refusal(project, found.id, "is not complete", standing)
        return None if found.head.state == "merged" else steering.set_state(found, "complete")

    name = find.mission_id(project, mission)
    project.writer.update(name, decide)
    return status(project, name)
