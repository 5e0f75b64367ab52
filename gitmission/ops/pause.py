"""`pause` and `resume`."""

from dataclasses import replace

from gitmission.errors import Refused
from gitmission.local import unseen
from gitmission.model.mission import Event, Mission
from gitmission.model.status import Status
from gitmission.model.task import Started
from gitmission.ops import find, runner
from gitmission.ops.project import Project
from gitmission.ops.run import RunOptions, start
from gitmission.ops.status import status
from gitmission.rules import steering


def pause(project: Project, mission: str | None = None, now: bool = False) -> Status:
    """Start nothing new. With `now`, stop the agents too, and return once their work is kept."""
    name = find.mission_id(project, mission)
    writer = project.writer

    def decide(found: Mission) -> Event | None:
        if found.head.state == "complete" and not runner.live(project, name):
            raise Refused(
                f"{name} is complete, and not running.", f"See: git mission status {name}"
            )
        reason = f"{'stopped' if now else 'paused'} by {project.agent or 'a person'}"
        stopping = found.head.state == "paused" and found.head.stop_now
        return None if stopping else steering.set_state(found, "paused", reason, now)

    runner.wait(project, name, lambda live: live.get("starting"))  # it is about to say `running`
    writer.update(name, decide)
    if now and (stopped := runner.live(project, name)):
        unseen.remove(project.repo.local, stopped["task"])
    # Once we return nothing new may start, so the runner must have heard.
    runner.wait(
        project,
        name,
        lambda live: not live.get("paused") and writer.load(name).head.state == "paused",
    )
    if now:
        runner.wait(project, name)
        runner.clear_up(project, name)
    return status(project, name)


def resume(
    project: Project, mission: str | None = None, options: RunOptions | None = None
) -> Started:
    """Go on in the background, with the last run's options where none are given."""
    name = find.mission_id(project, mission)
    return wake(project, name, options) or start(project, name, as_before(project, name, options))


def wake(project: Project, name: str, options: RunOptions | None = None) -> Started | None:
    """Take back a pause whose runner is still letting attempts finish, if there is one."""

    def decide(mission: Mission) -> Event | None:
        draining = mission.head.state == "paused" and not mission.head.stop_now
        alive = runner.live(project, name)
        return steering.set_state(mission, "running") if draining and alive else None

    runner.wait(project, name, lambda live: live.get("starting"))
    if options and options.plain() and runner.live(project, name):
        raise Refused(
            f"{name} still has a runner, which cannot take new options.",
            f"Stop it first with: git mission pause {name} --now",
        )
    if project.writer.update(name, decide).head.state == "running":
        runner.wait(project, name, lambda live: live.get("paused"))  # until it resumes or ends
        if live := runner.live(project, name):
            return Started(task_id=live["task"], status="running")
    runner.wait(project, name)
    return None


def as_before(project: Project, name: str, options: RunOptions | None = None) -> RunOptions:
    """`options`, with what they leave open taken from the mission's last run in this clone."""
    options = options or RunOptions()
    every = project.tasks.stored().values()
    earlier = [
        task["options"] for task in every if task.get("mission") == name and "options" in task
    ]
    last = earlier[-1] if earlier else {}
    return replace(options, **{k: v for k, v in last.items() if getattr(options, k, "") is None})
