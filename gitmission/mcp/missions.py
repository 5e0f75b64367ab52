"""The tools for missions. Their docstrings are what the calling agent reads."""

import time
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from gitmission.errors import Refused
from gitmission.mcp.caller import ToCancel, ToDismiss, acting
from gitmission.mcp.tasks import LONGEST_WAIT, Result, Wait
from gitmission.model.base import Command, Name, Sentence, ValidatorKind
from gitmission.model.handoff import Handoff
from gitmission.model.plan import Assertion, FeatureSpec, Plan
from gitmission.model.status import Status
from gitmission.ops import artifacts, edit, find, gate, hand_in, pause, run, runner, status, steer
from gitmission.ops.create import create
from gitmission.ops.doctor import doctor as examine
from gitmission.ops.project import Project
from gitmission.rules.amending import amended

MOST_ROWS = 50
_SETTLED = ("done", "passed", "fixed", "dismissed", "cancelled")

Mission = Annotated[str | None, Field(description="Its id. Not needed if only one is unmerged.")]
Feature = Annotated[str, Field(description="`feature` or `mission/feature`.")]
Items = Annotated[list[str], Field(description="Ids of one mission's items, from mission_status.")]
Budget = Annotated[float | None, Field(ge=0, description="Pause when the mission has cost this.")]


def _bounded(found: Status) -> Result:
    """A reply has to fit an agent's context. What needs attention stays."""
    shown: dict[str, Any] = dict(found)
    for key in "features", "assertions", "items", "blockers":
        if len(rows := shown[key]) > MOST_ROWS:
            shown[key] = sorted(rows, key=_calmness)[:MOST_ROWS]
            shown[f"{key}_left_out"] = len(rows) - MOST_ROWS
    return shown


def _calmness(row: Mapping[str, Any]) -> int:
    return 2 if row.get("status") in _SETTLED else int(row.get("status") == "pending")


def _options(
    project: Project, jobs: int | None, agent: str | None, budget: float | None
) -> run.RunOptions:
    limit = project.settings.limits.budget_usd
    if budget is not None and limit is not None and budget > limit:
        raise Refused(
            f"Only a person can go past limits.budget_usd, which is ${limit:g}.",
            f"Ask the user to run: git mission run --budget-usd {budget:g}",
        )
    return run.RunOptions(jobs, agent, budget)


def mission_create(
    project: Project,
    title: Sentence,
    features: Annotated[list[FeatureSpec], Field(min_length=1)],
    goal: Annotated[str, Field(description="What every agent of the mission is told.")] = "",
    assertions: list[Assertion] | None = None,
    checks: Annotated[
        list[Command] | None, Field(description="Run after every feature. Must pass today.")
    ] = None,
    validators: list[ValidatorKind] | None = None,
    id: Annotated[Name | None, Field(description="Left out: a slug of the title.")] = None,
    base: Annotated[str | None, Field(description="Left out: the current branch.")] = None,
) -> Result:
    """Record a plan as a mission. No agent starts until mission_start.

    Each feature goes to a fresh agent that sees only the goal, its description and its assertions.
    Give each its `needs` ([] if none), so that features run side by side. Every assertion must be
    under some feature's `fulfills`. Checks and validators are added to the project's own.
    """
    plan = Plan(
        id=id,
        title=title,
        goal=goal,
        base=base,
        checks=checks,
        validators=validators,
        features=features,
        assertions=assertions or [],
    )
    return _bounded(create(project, plan))


def mission_write_features(
    project: Project,
    features: list[FeatureSpec] | None = None,
    assertions: list[Assertion] | None = None,
    remove: Annotated[list[str] | None, Field(description="Ids of features or assertions.")] = None,
    mission: Mission = None,
) -> Result:
    """Change a mission's plan, also while it runs. A new id is added, and a known one replaced.

    Once a mission has started, only a person can take from what it must meet.
    """
    before = edit.current_plan(project, mission)
    plan = amended(before, features or [], assertions or [], remove or [])
    edited = edit.edit(project, plan, since=before)
    return {"changes": edited["changes"][:MOST_ROWS], **_bounded(edited["status"])}


def mission_write_artifact(
    project: Project,
    name: Annotated[str, Field(description="A file name, such as design.md.")],
    content: str,
    mission: Mission = None,
) -> Result:
    """Keep a spec, a note or a convention with a mission. All its agents are pointed to it."""
    return artifacts.put(project, mission, name, content.encode(errors="replace"))


def mission_start(
    project: Project,
    mission: Mission = None,
    jobs: Annotated[int | None, Field(ge=1, le=1000, description="Agents at once.")] = None,
    agent: Annotated[str | None, Field(description="For features that name none.")] = None,
    budget_usd: Budget = None,
) -> Result:
    """Build, check and validate a mission in the background. Returns a task id at once.

    This starts agents and spends money. The run outlives this conversation.
    """
    return run.start(project, mission, _options(project, jobs, agent, budget_usd))


def mission_pause(project: Project, mission: Mission = None, now: bool = False) -> Result:
    """Start nothing new. With `now`, stop the running agents too; their work is kept."""
    return _bounded(pause.pause(project, mission, now))


def mission_resume(project: Project, mission: Mission = None, budget_usd: Budget = None) -> Result:
    """Go on with a paused or blocked mission in the background, as it was last run."""
    return pause.resume(project, mission, _options(project, None, None, budget_usd))


def mission_status(project: Project, mission: Mission = None, wait_seconds: Wait = 0) -> Result:
    """Where a mission stands: features, assertions, items, what blocks it, and what comes next."""
    if wait_seconds:
        deadline = time.monotonic() + min(wait_seconds, LONGEST_WAIT)
        runner.wait(
            project, find.mission_id(project, mission), lambda _: time.monotonic() < deadline
        )
    return _bounded(status.status(project, mission))


def mission_list(project: Project) -> Result:
    """Every mission of this repository, oldest first."""
    return {"missions": status.missions(project)}


def mission_take_feature(project: Project, feature: Feature) -> Result:
    """Build a feature yourself. Returns a worktree, and all that the feature must meet.

    Work only in that worktree, then call mission_end_feature. No other agent works on it meanwhile.
    """
    return hand_in.take_with_brief(project, feature)


def mission_end_feature(project: Project, feature: Feature, handoff: Handoff) -> Result:
    """Hand in a feature that you took. Returns a task id at once.

    What is in its worktree is committed, merged and checked, and lands only if it passes. Read the
    outcome with task_show; if it did not land, put it right and call this again.
    """
    return hand_in.start(project, feature, handoff)


def mission_retry(
    project: Project,
    feature: Feature,
    note: Annotated[str, Field(description="What its agent should do differently.")] = "",
) -> Result:
    """Give a failed or cancelled feature more attempts. Then call mission_resume."""
    return _bounded(steer.retry(project, feature, note))


def mission_fix(project: Project, items: Items) -> Result:
    """Add a feature that settles these items. Then call mission_resume."""
    return _bounded(steer.fix(project, items))


def mission_dismiss_handoff_items(
    project: Project,
    items: Items,
    reason: Annotated[Sentence, Field(description="The evidence. Reviewers read it.")],
    answer: ToDismiss,
) -> Result:
    """End items without a fix. You may dismiss non-blocking issues, and are named as the author.

    Any other item is the user's decision: they are asked, or you get the command to give them.
    """
    return _bounded(steer.dismiss(acting(project, answer), items, reason))


def mission_cancel(
    project: Project,
    target: Annotated[str, Field(description="A mission, or `mission/feature`.")],
    answer: ToCancel,
    reason: str = "",
) -> Result:
    """Give up a mission or one feature. Its work stays on its branch.

    Unless an agent made the mission and it has not started, this is the user's decision: they are
    asked, or you get the command to give them.
    """
    return _bounded(steer.cancel(acting(project, answer), target, reason))


def mission_complete(project: Project, mission: Mission = None) -> Result:
    """Mark a mission complete. Refused, with the reasons, while anything blocks it.

    It merges nothing: the user does that with `git mission merge`.
    """
    return _bounded(gate.complete(project, mission))


def doctor(project: Project) -> Result:
    """Check git, the record, the hooks, the settings and the agents. Each fault has its cure."""
    return examine(project)
