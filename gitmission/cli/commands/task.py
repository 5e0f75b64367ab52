import sys
from typing import get_args

import click

from gitmission.cli import completion
from gitmission.cli.common import (
    agent_option,
    emit,
    json_option,
    mode_option,
    project,
    read_file,
)
from gitmission.model.task import Task, TaskStatus
from gitmission.ops import tasks
from gitmission.views import tasks as view
from gitmission.views import terminal

id_argument = click.argument(
    "task", metavar="ID", shell_complete=completion.offering(completion.tasks)
)


@click.group("task")
def command() -> None:
    """Run one agent job without a plan. List, read and stop jobs and mission runs."""


def _exit_as(task: Task) -> None:
    sys.exit(task.get("exit_status", {"completed": 0, "running": 3}.get(task["status"], 1)))


@command.command("run")
@click.argument("prompt")
@agent_option("The agent to ask.")
@click.option("--name", help="A name for the list, and for the policy to go by.")
@click.option("--snapshot", is_flag=True, help="Start from your files as they are, not from HEAD.")
@mode_option
@json_option
def run(
    prompt: str,
    agent: str | None,
    name: str | None,
    snapshot: bool,
    background: bool | None,
    as_json: bool,
) -> None:
    """Have an agent do PROMPT in a worktree of its own. `-` reads it from stdin.

    What it changes is kept on a branch, and your checkout is not touched.
    """
    import threading

    from gitmission.cli import mode
    from gitmission.errors import BadInput
    from gitmission.model.document import MAX_PLAN
    from gitmission.ops import task_run

    if prompt == "-":
        if len(data := read_file("-", MAX_PLAN)[0]) > MAX_PLAN:
            raise BadInput("The prompt is over 10 MB.", "Put the bulk in a file, and name that.")
        prompt = data.decode("utf-8-sig", "replace")
    here = project()
    options = task_run.TaskOptions(agent, name, snapshot)
    if mode.in_background(here, background, "task", agent, name):
        started = task_run.start(here, prompt, options)
        mode.announce(started, f"task logs {started['task_id']} --follow")
        return
    here.note = mode.forgiving(here.note)
    interrupt = threading.Event()
    with mode.interruptible(here, options.task, interrupt):
        result = task_run.run(here, prompt, options, interrupt)
    emit(result, as_json, view.one)
    _exit_as(result)


@command.command("list")
@click.option(
    "--status",
    type=click.Choice(get_args(TaskStatus), case_sensitive=False),
    help="Only tasks with this status.",
)
@click.option("--agent", metavar="TEXT", help="Part of the agent's name, or of the task's.")
@click.option("--since", metavar="WHEN", help="An ISO 8601 date, or 30m, 1h, 7d.")
@click.option("--all", "every", is_flag=True, help=f"Show more than the last {view.MOST}.")
@json_option
def list_(
    status: str | None, agent: str | None, since: str | None, every: bool, as_json: bool
) -> None:
    """List active and past tasks, oldest first."""
    found = tasks.list_tasks(project(), status, agent, since)
    emit(found, as_json, lambda _: view.listing(found, every))


@command.command("show")
@id_argument
@json_option
def show(task: str, as_json: bool) -> None:
    """Show a task, with its answer and its branch."""
    emit(tasks.show(project(), task), as_json, view.one)


@command.command("wait")
@id_argument
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="Then exit with 3.")
@json_option
def wait(task: str, timeout: float | None, as_json: bool) -> None:
    """Wait for a task to end, and show it. Exits as the task would have in the foreground."""
    result = tasks.wait(project(), task, timeout)
    emit(result, as_json, view.one)
    _exit_as(result)


@command.command("kill")
@id_argument
@json_option
def kill(task: str, as_json: bool) -> None:
    """Stop a task and all that it started. Its work so far is kept.

    Killing a run pauses its mission. Killing an attempt holds its feature until `retry`.
    """
    emit(tasks.kill(project(), task), as_json, view.one)


@command.command("logs")
@id_argument
@click.option("--tail", type=click.IntRange(0), metavar="N", help="Only the last N events.")
@click.option("-f", "--follow", is_flag=True, help="Go on until the task has ended.")
@click.option("--json", "as_json", is_flag=True, help="Print the events as they are kept: JSONL.")
def logs(task: str, tail: int | None, follow: bool, as_json: bool) -> None:
    """Show what a task said and did."""
    lines = tasks.logs(project(), task, tail, follow)
    if tail and not (follow or as_json):  # one event can hold many lines
        terminal.write([shown for line in lines for shown in view.event(line)][-tail:])
        return
    for line in lines:
        if as_json:
            click.echo(line)
        else:
            terminal.write(view.event(line))
