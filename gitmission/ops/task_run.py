"""`task run`: one agent job in a worktree of its own, with no plan."""

import threading
from dataclasses import dataclass, field
from functools import partial

from gitmission.agents import registry
from gitmission.agents.transcript import on_action
from gitmission.errors import BadInput
from gitmission.git import checkout
from gitmission.model.job import AgentJob
from gitmission.model.names import new_id, task_branch
from gitmission.model.task import Started, Task
from gitmission.model.text import one_line
from gitmission.ops import supervisor, tasks
from gitmission.ops.caller import refuse_mission_agents
from gitmission.ops.project import Project
from gitmission.ops.supervisor import Claim
from gitmission.rules.staffing import agents_for


@dataclass(frozen=True)
class TaskOptions:
    agent: str | None = None
    name: str | None = None
    snapshot: bool = False
    """Start from the user's files as they are now, and not from their last commit."""
    task: str = field(default_factory=lambda: new_id("t"))


def start(project: Project, prompt: str, options: TaskOptions | None = None) -> Started:
    """Start the task in the background, and return at once."""
    job, held = _begin(project, prompt, options or TaskOptions())
    return supervisor.detach(project, held, partial(_carry_out, job))


def run(
    project: Project,
    prompt: str,
    options: TaskOptions | None = None,
    interrupt: threading.Event | None = None,
) -> Task:
    """Return when the task has ended. Setting `interrupt` kills it, and keeps its work."""
    job, held = _begin(project, prompt, options or TaskOptions())
    with supervisor.watched(project, held):
        project.note(f"{job.task} started: {job.agent}")
        _carry_out(job, project, held, interrupt or threading.Event())
    return tasks.show(project, job.task)


def _begin(project: Project, prompt: str, options: TaskOptions) -> tuple[AgentJob, Claim]:
    repo, settings, task = project.repo, project.settings, options.task
    refuse_mission_agents(repo)
    if not prompt.strip():
        raise BadInput("The prompt is empty.", 'Say what to do: git mission task run "PROMPT"')
    agent = registry.usable(agents_for("task", None, options.agent, settings), settings)[0]
    if not (base := checkout.head(repo)):
        raise BadInput(
            "There is no commit yet, and a task needs one to start from.",
            "Make one with: git commit --allow-empty -m Start",
        )
    if options.snapshot:
        from gitmission.git import snapshot

        base = snapshot.take(repo, base)
    job = AgentJob(
        task=task,
        role="task",
        agent=agent,
        settings=settings,
        prompt=prompt,
        base=base,
        branch=task_branch(task),
        budget_usd=settings.limits.budget_usd,
    )
    about = {"name": options.name, "prompt": one_line(prompt), "base": base}
    return job, supervisor.claim(project, task, "task", agent, **about)


def _carry_out(job: AgentJob, project: Project, held: Claim, interrupt: threading.Event) -> None:
    with supervisor.supervising(project, held):
        from gitmission.engine.single_task import SingleJob
        from gitmission.engine.task_log import run_as_task

        def show(action: str) -> None:
            project.note(one_line(project.unguarded_writer.mask.secrets(action)))

        run_as_task(
            project.tasks,
            SingleJob(project.repo),
            job,
            on_action(show),
            interrupt.is_set,
        )
