"""`run`: take a mission as far as it goes without a person."""

import contextlib
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from gitmission.engine import environment, recovery
from gitmission.engine.executor import Executor, ThisMachine
from gitmission.engine.journal import Log
from gitmission.engine.loop import Loop
from gitmission.engine.run import Options, Run
from gitmission.errors import Refused
from gitmission.local import runs
from gitmission.local.tasks import Tasks
from gitmission.model.mission import Mission
from gitmission.model.names import new_id
from gitmission.model.status import Status
from gitmission.model.text import one_line
from gitmission.ops import find, trust
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import plan, steering


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None
    """Agents at once. None takes the settings'. With 0, only work that is waiting lands."""
    agent: str | None = None
    budget_usd: float | None = None
    approve: trust.Approve | None = None
    executor: Executor | None = None
    """Where jobs run. None is this machine."""
    interrupt: threading.Event = field(default_factory=threading.Event)
    """Set it to pause at once, keeping the agents' work."""
    task: str = field(default_factory=lambda: new_id("t"))


def exit_status(result: Status) -> int:
    return {"complete": 0, "merged": 0, "paused": 3}.get(result["state"], 1)


def run(project: Project, mission: str | None = None, options: RunOptions | None = None) -> Status:
    """Returns when the mission is complete, paused, or blocked on a person."""
    options = options or RunOptions()
    found = prepare(project, mission, options)
    if found.head.state == "merged":
        return status(project, found.id)
    tasks = Tasks(project.repo.local)
    with _only_runner(project, found.id), tasks.alive(options.task):
        agent = options.agent or project.settings.default_agent or ""
        tasks.start(options.task, "run", agent, options.task, mission=found.id, name=found.id)
        try:
            with Log(tasks.log(options.task)) as log:
                _drive(project, found.id, options, log)
        except BaseException as error:
            tasks.finish(options.task, "error", summary=one_line(str(error), 500))
            raise
        result = status(project, found.id)
        stopped = options.interrupt.is_set() or tasks.stop_file(options.task).exists()
        tasks.finish(
            options.task,
            "killed" if stopped else "completed",
            summary=": ".join(filter(None, [f"{found.id} is {result['state']}", result["reason"]])),
            usage=result["usage"],
            exit_status=exit_status(result),
        )
    return result


def prepare(project: Project, name: str | None, options: RunOptions) -> Mission:
    """Refuse now, before anything changes, a run that could not go well."""
    settings, mission = project.settings, find.mission(project, name)
    if mission.head.state != "merged":
        project.writer.writable_tip()
        steering.require_unfinished(mission)
        trust.require_approved(project, mission, options.approve)
        head, features = mission.head, list(mission.features.values())
        commands = plan.commands(head.checks, features, head.assertions)
        environment.require_redirect(project.checkout, [*settings.setup, *commands])
    return mission


@contextlib.contextmanager
def _only_runner(project: Project, name: str) -> Iterator[None]:
    lock = runs.lock(project.repo.local, name)
    for _ in range(10):  # a `status` holds the lock for an instant, to see whether anyone does
        if lock.acquire(wait=False):
            break
        time.sleep(0.02)
    else:
        live = runs.last_published(project.repo.local, name)
        where = f", as task {live['task']} in process {live['pid']}" if live else ""
        raise Refused(
            f"{name} is already running{where}.",
            f"Follow it with: git mission status {name} --watch",
        )
    try:
        yield
    finally:
        lock.release()


def _drive(project: Project, name: str, asked: RunOptions, log: Log) -> None:
    record, settings = project.writer, project.settings
    mission = recovery.clear_up(record, name, settings, project.note)
    options = Options(
        task=asked.task,
        jobs=settings.jobs if asked.jobs is None else asked.jobs,
        agent=asked.agent,
        budget_usd=settings.limits.budget_usd if asked.budget_usd is None else asked.budget_usd,
        note=project.note,
        interrupt=asked.interrupt,
    )
    branch = recovery.ready_branch(record, mission)
    executor = asked.executor or ThisMachine(project.repo)
    Loop(Run(record, mission, branch, settings, executor, options, log)).go()
