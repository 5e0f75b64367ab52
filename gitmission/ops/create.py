"""`create`: check a plan and record it as a mission."""

from collections.abc import Iterator
from pathlib import Path

from gitmission.errors import BadInput, Refused
from gitmission.git.commits import Move
from gitmission.local import marks
from gitmission.model.document import Problem, nearest, parse
from gitmission.model.mission import Event
from gitmission.model.names import mission_branch, mission_ref
from gitmission.model.plan import Plan
from gitmission.model.record import Feature, Head
from gitmission.model.status import Status
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import home_paths
from gitmission.rules import plan as plans

UNCHECKED = ".planner.yaml"
"""Ends the name of a planner's answer that is kept as it was written, because it was invalid."""


def read_plan(data: bytes, source: str = "plan", project: Project | None = None) -> Plan:
    """The plan in a file's bytes. What is wrong with it is named by `source`, line and cause.

    With a `project`, that includes a base that it lacks.
    """

    def problems(plan: Plan) -> Iterator[Problem]:
        yield from plans.problems(plan)
        if project and plan.base:
            try:
                choose_base(project, plan.base)
            except BadInput as error:
                yield ("base",), str(error)

    hint = "Nothing was written. Correct the plan, then run the command again."
    return parse(Plan, data, source, hint, check=problems)


def create(project: Project, plan: Plan, source: str = "") -> Status:
    """Record the plan and start its branch from the base. No agent runs yet."""
    if source.endswith(UNCHECKED):
        checks, validators = plans.frozen(plan, project.settings, by_agent=True)
        plan = plan.model_copy(update={"checks": checks, "validators": validators})
    plan = recordable(project, plan)
    settings = project.settings
    (base, start) = choose_base(project, plan.base)
    head = record(project, plans.creation(plan, settings, base, start, project.signature()))
    commands = plans.commands(head.checks, plan.features, head.assertions)
    marks.approved(project.repo.local, head.id).add(commands)
    if not set(head.validators) <= set(
        settings.validators if plan.validators is None else plan.validators
    ):
        project.note(
            f"validators: {', '.join(head.validators)}, as the assertions or settings need"
        )
    return status(project, head.id)


def recordable(project: Project, plan: Plan) -> Plan:
    """Checked, since a program can make any `Plan`, and as the record would hold it."""
    plan = Plan.model_validate(plan.model_dump(context=project.unguarded_writer.mask))
    if found := plans.problems(plan):
        raise BadInput("\n".join(cause for _, cause in found), "Correct the plan and try again.")
    return home_paths.plan(plan, str(Path.home()))


def record(project: Project, creation: Event) -> Head:
    """Write a new mission and start its branch. None of its commands is approved by that."""
    head, *rest = creation.documents
    assert isinstance(head, Head)
    features = [document for document in rest if isinstance(document, Feature)]
    require_no_secret(project, plans.commands(head.checks, features, head.assertions))
    _require_free_names(project, head.id)
    move = Move(mission_ref(head.id), head.start, None)
    project.writer.create(head, creation, [move])
    return head


def choose_base(project: Project, named: str | None) -> tuple[str, str]:
    """The branch that the mission starts from and merges into, and its tip."""
    repo = project.repo
    base = named or repo.current_branch()
    if base is None:
        raise BadInput(
            "HEAD is detached, so there is no current branch to take as the base.",
            "Switch to a branch, or name one in the plan with 'base:'.",
        )
    if base == repo.record_branch or base.startswith(("mission/", "mission-work/")):
        raise BadInput(f"{base} is a branch of ours, and no base.", "Name another with 'base:'.")
    if tip := repo.branch_tip(base):
        return base, tip
    branches = [name.removeprefix("refs/heads/") for name in repo.refs("refs/heads/")]
    if not branches or base == repo.current_branch():
        raise BadInput(
            f"{base} has no commit yet, and a mission needs a first commit to start from.",
            "Make one with: git commit --allow-empty -m Start",
        )
    raise BadInput(
        f"The base {base!r} is not a local branch{nearest(base, branches)}.",
        "Correct 'base:' in the plan, or make that branch with: git branch NAME START",
    )


def require_no_secret(project: Project, commands: list[str]) -> None:
    """A command is recorded as it is run, so it cannot be masked."""
    for command in commands:
        if (masked := project.writer.mask.secrets(command)) != command:
            raise BadInput(
                f"`{masked}` holds a secret, and commands are shared with the record.",
                "Put the value in an environment variable, and write $NAME in the command.",
            )


def _require_free_names(project: Project, name: str) -> None:
    repo = project.repo
    if name in project.record.folders(project.record.tip()):
        return  # `Writer.create` refuses it, with a better message
    for branch in "mission", "mission-work", mission_branch(name):
        if repo.branch_tip(branch):
            raise Refused(
                f"The branch {branch} exists, and stands in the way of the mission's own.",
                f"Rename it with: git branch -m {branch} NEW-NAME",
            )
