import contextlib
import os
import signal
import sys
from collections.abc import Iterator

import click

from gitmission.cli import editor
from gitmission.cli.common import (
    agent_option,
    emit,
    interactive,
    json_option,
    note,
    project,
    read_file,
)
from gitmission.errors import MissionError
from gitmission.model.document import MAX_PLAN, read_text
from gitmission.model.status import Status
from gitmission.ops.plan import Planning, Proposal
from gitmission.views import proposal as view
from gitmission.views import terminal
from gitmission.views.status import brief

CHOICES = {"a": "accept", "e": "edit", "r": "reply", "q": "quit"}


@click.command("plan")
@click.argument("goal", nargs=-1, required=True)
@click.option("-y", "--yes", is_flag=True, help="Record the plan without asking.")
@agent_option("The agent that plans.")
@click.option("--base", metavar="BRANCH", help="The branch to build on, if not the current one.")
@json_option
def command(
    goal: tuple[str, ...], yes: bool, agent: str | None, base: str | None, as_json: bool
) -> None:
    """Have an agent study the repository and turn GOAL into a plan.

    GOAL is a sentence, a file, or `-` for stdin. You see the plan, then accept it, edit it or
    reply with changes. A plan that you do not accept is kept. Nothing is built until `run`.
    """
    planning = Planning(project(), _goal(" ".join(goal)), agent, base)
    with _stoppable(planning):
        proposal = planning.propose()
    recorded = None
    try:
        if yes:
            terminal.write([*view.tree(proposal), ""], err=as_json)
            recorded = planning.accept()
        elif interactive() and not as_json:
            recorded = _discuss(planning, proposal)
        else:
            emit(proposal, as_json, lambda shown: [*view.tree(shown), ""])
    finally:
        if planning.file.exists():
            terminal.write(view.kept(str(planning.file)), err=as_json or bool(sys.exception()))
    if recorded:
        emit(recorded, as_json, brief)


def _goal(given: str) -> str:
    """One word that is plainly meant as a file is never taken for the goal itself."""
    meant = " " not in given and given.lower().endswith((".md", ".txt", ".rst"))
    if given != "-" and not meant and not os.path.isfile(given):
        return given
    return read_text(*read_file(given, MAX_PLAN))


@contextlib.contextmanager
def _stoppable(planning: Planning) -> Iterator[None]:
    """While the planner works, a signal stops it and whatever it has started."""
    planning.interrupt.clear()
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    before = {n: signal.signal(n, lambda *_: planning.interrupt.set()) for n in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _discuss(planning: Planning, proposal: Proposal) -> Status | None:
    terminal.write(["", *view.tree(proposal), ""])
    while (choice := _choose()) != "quit":
        try:
            if choice == "accept":
                return planning.accept()
            if choice == "edit":
                editor.open_file(planning.project, str(planning.file))
                proposal = planning.current()
            else:
                reply = click.prompt("What should change", err=True)
                with _stoppable(planning):
                    proposal = planning.propose(reply)
            terminal.write(["", *view.tree(proposal), ""])
        except MissionError as error:
            terminal.write([[("error: ", "red"), error.message]], err=True)
    return None


def _choose() -> str:
    question = "[a]ccept, [e]dit, [r]eply with changes, or [q]uit and keep it"
    known = CHOICES | {word: word for word in CHOICES.values()}
    while (said := click.prompt(question, err=True).strip().lower()) not in known:
        note("Answer a, e, r or q.")
    return known[said]
