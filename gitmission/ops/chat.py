"""`chat`: talk to a feature's agent, on its own screen."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TypedDict

from gitmission.agents import registry
from gitmission.engine.briefing import Briefer
from gitmission.engine.conversation import Conversation
from gitmission.engine.desk import Desk
from gitmission.engine.exchange import NO_HANDOFF
from gitmission.engine.prompts import Prompts
from gitmission.engine.sessions import last_session
from gitmission.engine.site import Stopped
from gitmission.errors import BadInput, Refused
from gitmission.git import commits
from gitmission.local.tasks import Tasks
from gitmission.model.job import AgentJob, AgentResult
from gitmission.model.mission import Mission
from gitmission.model.names import new_id, task_branch
from gitmission.model.record import Feature
from gitmission.ops import find, runner, take
from gitmission.ops.project import Project
from gitmission.rules import attempts, by_hand, prompt_context, staffing


class Chatted(TypedDict):
    agent: str
    exit_status: int
    """The agent's own."""
    resumed: bool
    branch: str | None
    """Where the changes are kept, if it made any."""
    landed: bool
    problem: str
    """Why a handoff that it wrote did not land it."""
    next: str


def chat(
    project: Project,
    feature: str,
    agent: str | None = None,
    fresh: bool = False,
    hang_up: threading.Event | None = None,
) -> Chatted:
    """Return when the person leaves the agent, or `hang_up` is set. It needs our terminal."""
    project.require_writable()
    mission, found = find.feature(project, feature)
    agent = _agent_for(project, found, agent)
    talk = partial(_talk, project, agent, fresh, hang_up or threading.Event())
    full = f"{mission.id}/{found.id}"
    if (desk := Desk(project.repo, mission.id, found.id)).in_use:
        done = _outcome(talk(mission, found, True).at_desk(desk.path), None)
        return done | {"next": f"git mission handoff {full} --file HANDOFF"}
    over = mission.head.ended or found.status in ("done", "cancelled")
    if over or not found.builds:
        return _about(project, talk(mission, found, False))
    return _building(project, mission, found, talk)


def _agent_for(project: Project, feature: Feature, named: str | None) -> str:
    """The one asked for, else the last that worked on it, else the one that would."""
    settings = project.settings
    role = staffing.agents_for(staffing.role_of(feature), feature.agent, None, settings)
    last = [a.agent for a in feature.attempts[-1:] if a.agent in registry.names(settings)]
    wanted = [named] if named else list(dict.fromkeys([*last, *role]))
    found = registry.usable(wanted, settings)
    if talker := next((name for name in found if registry.has_screen(name, settings)), None):
        return talker
    raise BadInput(
        f"{found[0]} has no interactive screen.",
        f"Name an agent that has, as in: git mission chat {feature.id} --agent claude",
    )


def _talk(
    project: Project,
    agent: str,
    fresh: bool,
    hang_up: threading.Event,
    mission: Mission,
    feature: Feature,
    building: bool,
) -> Conversation:
    repo = project.repo
    task = new_id("t")
    prompts = Prompts(project.checkout)
    briefer = Briefer(repo, project.record, prompts)
    tip = mission.head.merge.commit if mission.head.merge else take.tip_of(project, mission)
    if building:
        told = briefer.worker(mission, feature, tip)
        files = told["files"] | {"brief.md": told["prompt"]}
    else:
        told = {"role": "task", "base": tip, "branch": task_branch(task)}
        files = briefer.artifacts(mission)
    prompt = prompts.render(
        "chat",
        mission=mission.head,
        feature=feature,
        artifacts=[name for name in files if name.startswith("artifacts/")],
        briefed=building,
        most=prompt_context.MOST,
    )
    job = AgentJob(
        task=task,
        agent=agent,
        settings=project.settings,
        mission=mission.id,
        feature=feature.id,
        attempt=attempts.number(feature),
        resume=None if fresh else last_session(Tasks(repo.local), feature, agent),
        **told | {"prompt": prompt.replace("\0", ""), "files": files},
    )
    return Conversation(repo, job, project.note, hang_up)


def _held(conversation: Conversation) -> AgentResult:
    try:
        return conversation.in_pool()
    except Stopped:
        raise Refused("The set-up was stopped.", "Run the command again.") from None


def _about(project: Project, conversation: Conversation) -> Chatted:
    """Nothing is left to build, so any change is no part of the mission."""
    result = _held(conversation)
    job = conversation.job
    if result.work and result.work.changes:
        return _outcome(result, job.branch) | {"next": f"git diff {job.base[:12]} {job.branch}"}
    if result.work and result.work.commit == job.base:
        unused = commits.Move(f"refs/heads/{job.branch}", None, job.base)
        commits.move(project.repo, [unused], "no change")
    return _outcome(result, None)


def _building(
    project: Project, mission: Mission, before: Feature, talk: Callable[..., Conversation]
) -> Chatted:
    """The feature is taken meanwhile, so that no runner works on it in this or another clone."""
    name = before.id
    full = f"{mission.id}/{before.id}"
    by = project.signature()
    if before.taken_by:
        raise Refused(
            f"{name} is taken by {before.taken_by}.", f"Free it with: git mission retry {full}"
        )
    project.writer.update(mission.id, lambda m: by_hand.take(m, name, by))
    try:
        runner.wait(project, mission.id, lambda live: name in live["features"])
        runner.clear_up(project, mission.id)
        mission = project.record.load(mission.id)
        conversation = talk(mission, mission.features[name], True)
        result = _held(conversation)
        changed = result.work and result.work.commit != conversation.job.start
        done = _outcome(result, conversation.job.branch if changed else None)
        if result.handoff and not conversation.hang_up.is_set():
            by_hand.require_may_hand_in(mission, mission.features[name])
            # Without the session, the next attempt finds it where the agent's own last one ran.
            account = take.hand_in(project, mission, result.model_copy(update={"session": None}))
            done["landed"], done["problem"] = account.result == "landed", account.problem
    finally:
        mission = project.writer.update(mission.id, lambda m: by_hand.give_back(m, before, by))
    failed = before.status == "failed" and not done["landed"]
    go_on = "status" if runner.live(project, mission.id) else "run"
    step = f"retry {full}" if failed else f"{go_on} {mission.id}"
    return done | {"next": f"git mission {step}"}


def _outcome(result: AgentResult, branch: str | None) -> Chatted:
    return Chatted(
        agent=result.agent,
        exit_status=result.exit_code or 0,
        resumed=result.session is not None,
        branch=branch,
        landed=False,
        problem="" if result.problem == NO_HANDOFF else result.problem,
        next="",
    )
