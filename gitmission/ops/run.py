"""`run`: take a mission as far as it goes without a person."""

import contextlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Any

from gitmission.engine import environment
from gitmission.local import places, runs
from gitmission.model.mission import Mission
from gitmission.model.names import new_id
from gitmission.model.settings import Settings
from gitmission.model.status import Status
from gitmission.model.task import Started
from gitmission.ops import cluster, find, runner, supervisor, trust, upkeep
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.ops.supervisor import Claim
from gitmission.rules import plan, staffing, steering

if TYPE_CHECKING:
    from gitmission.engine.executor import Executor


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None
    """Agents at once. None takes the settings'. With 0, only work that is waiting lands."""
    agent: str | None = None
    budget_usd: float | None = None
    approve: trust.Approve | None = None
    executor: "Executor | None" = None
    """Where jobs run. None is this machine."""
    interrupt: threading.Event = field(default_factory=threading.Event)
    """Set it to pause at once, keeping the agents' work."""
    task: str = field(default_factory=lambda: new_id("t"))
    cluster: str | None = None
    """The address of a Dask scheduler, on whose workers the jobs run."""

    def plain(self) -> dict[str, Any]:
        """The options that are numbers or text: all that a background run or `resume` gets."""
        values = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "task"}
        return {key: value for key, value in values.items() if isinstance(value, int | float | str)}


def exit_status(result: Status) -> int:
    return {"complete": 0, "merged": 0, "paused": 3}.get(result["state"], 1)


def run(project: Project, mission: str | None = None, options: RunOptions | None = None) -> Status:
    """Returns when the mission is complete, paused, or blocked on a person."""
    options = options or RunOptions()
    found = prepare(project, mission, options)
    if found.head.state == "merged":
        return status(project, found.id)
    if options.jobs != 0 and options.cluster is None and not options.executor:
        _require_agents(project, found, options)
    held = _claim(project, found.id, options)
    with supervisor.watched(project, held):
        return _carry_out(project, found.id, options, held)


def start(
    project: Project, mission: str | None = None, options: RunOptions | None = None
) -> Started:
    """Run it in the background, and return at once. What `run` would refuse is refused here."""
    options = options or RunOptions()
    if options.executor:
        raise ValueError("an executor cannot be handed to another process")
    found = prepare(project, mission, options)
    steering.require_unfinished(found)
    for warning in _require_agents(project, found, options):
        project.note(warning)
    held = _claim(project, found.id, options)
    work = partial(_in_background, found.id, options.plain())
    return supervisor.detach(project, held, work, partial(_publish, project, found.id, options))


def prepare(project: Project, name: str | None, options: RunOptions) -> Mission:
    """Refuse now, before anything changes, a run that could not go well."""
    settings = project.settings
    mission = find.mission(project, name)
    if mission.head.state != "merged":
        project.require_writable()
        places.require_home_outside(project.checkout)
        steering.require_unfinished(mission)
        trust.require_approved(project, mission, options.approve)
        commands = plan.commands_of(mission)
        environment.require_redirect(project.checkout, [*settings.setup, *commands])
    return mission


def _require_agents(project: Project, mission: Mission, options: RunOptions) -> list[str]:
    """Refuses if some work has no agent, and returns the warnings about those that it has.

    The runner finds both out too, but by then it has begun, and nobody may be looking.
    """
    from gitmission.agents import registry

    settings = project.settings
    with contextlib.ExitStack() as stack:
        usable: Callable[[list[str], Settings], list[str]] = registry.usable
        if options.cluster is not None:
            usable = stack.enter_context(
                cluster.connected(project, options.cluster, mission)
            ).usable
        names = {
            name
            for role, own in staffing.vacancies(mission)
            for name in usable(staffing.agents_for(role, own, options.agent, settings), settings)
        }
    here = sorted(names) if options.cluster is None else []
    for name in here:
        registry.require_script(name, settings, project.checkout)
    return [keys for name in here if (keys := registry.inherited_keys(name, settings))]


def _claim(project: Project, name: str, options: RunOptions) -> Claim:
    agent = "".join(staffing.agents_for("worker", None, options.agent, project.settings)[:1])
    about = {
        "mission": name,
        "name": name,
        "options": options.plain() if options.jobs != 0 else None,
    }
    lock = runner.take_lock(project, name)
    return supervisor.claim(project, options.task, "run", agent, lock, **about)


def _publish(project: Project, name: str, options: RunOptions, pid: int) -> None:
    live = runs.Live(task=options.task, pid=pid, features={}, doing="", starting=options.jobs != 0)
    runs.publish(project.repo.local, name, live)


def _in_background(
    name: str, plain: dict[str, Any], project: Project, held: Claim, interrupt: threading.Event
) -> None:
    _carry_out(project, name, RunOptions(**plain, interrupt=interrupt, task=held.task), held)


def _carry_out(project: Project, name: str, options: RunOptions, held: Claim) -> Status:
    tasks = project.tasks
    with supervisor.supervising(project, held, announce=options.jobs != 0):
        try:
            _publish(project, name, options, os.getpid())
            _drive(project, name, options)
        finally:
            with contextlib.suppress(OSError):
                runs.withdraw(project.repo.local, name)
        result = status(project, name)
        stopped = options.interrupt.is_set() or tasks.stop_file(options.task).exists()
        head = project.record.load(name).head
        stopped |= bool(options.jobs != 0 and (head.stop_now or head.state == "cancelled"))
        tasks.finish(
            options.task,
            "killed" if stopped else "completed",
            summary=": ".join(filter(None, [f"{name} is {result['state']}", result["reason"]])),
            usage=result["usage"],
            exit_status=exit_status(result),
            state=result["state"],
            next=result["next"],
        )
    return result


def _drive(project: Project, name: str, asked: RunOptions) -> None:
    from gitmission.engine import recovery
    from gitmission.engine.executor import ThisMachine
    from gitmission.engine.loop import Loop
    from gitmission.engine.run import Options, Run
    from gitmission.engine.task_log import Log

    record, settings = project.writer, project.settings
    mission = recovery.clear_up(record, name, settings, project.note, but=asked.task)
    mission = upkeep.drop_past_clashes(project, mission)
    options = Options(
        task=asked.task,
        jobs=settings.jobs if asked.jobs is None else asked.jobs,
        agent=asked.agent,
        budget_usd=settings.limits.budget_usd if asked.budget_usd is None else asked.budget_usd,
        note=project.note,
        interrupt=asked.interrupt,
    )
    branch = recovery.ready_branch(record, mission, project.note)
    executor = asked.executor or ThisMachine(project.repo)
    with Log(project.tasks.log(asked.task)) as log, contextlib.ExitStack() as stack:
        if asked.cluster is not None:
            executor = stack.enter_context(cluster.connected(project, asked.cluster, mission))
            executor.begin(mission, options.jobs)
        Loop(Run(record, mission, branch, settings, executor, options, log)).go()
