"""`plan`: have an agent turn a goal into a plan, and keep it until a person has decided."""

import threading
from pathlib import Path
from typing import Any, TypedDict

from gitmission.agents import registry
from gitmission.engine.planning import NoPlan, Planner
from gitmission.engine.prompts import Prompts
from gitmission.errors import BadInput
from gitmission.git import checkout
from gitmission.local import places
from gitmission.local.settings import read_input
from gitmission.model import yamlio
from gitmission.model.names import new_id
from gitmission.model.plan import Plan
from gitmission.model.status import Status
from gitmission.ops.create import UNCHECKED, choose_base, create, read_plan, require_no_secret
from gitmission.ops.project import Project
from gitmission.rules import plan as plans
from gitmission.rules import proposal


class Proposal(TypedDict):
    plan: dict[str, Any]
    file: str
    """Where it is kept. `git mission create` takes this file."""
    commands: list[str]
    validators: list[str]
    least_runs: int
    longest_chain: int
    usage: dict[str, Any]
    """What planning has cost."""


class Planning:
    """One goal on its way to a mission. The file is the plan, so a person may edit it."""

    def __init__(
        self, project: Project, goal: str, agent: str | None = None, base: str | None = None
    ) -> None:
        if not goal.strip():
            raise BadInput("The goal is empty.", 'Say what you want: git mission plan "GOAL"')
        project.require_writable()
        self.project = project
        self.file: Path = project.repo.local / "plans" / f"{new_id('plan')}.yaml"
        self.interrupt = threading.Event()
        """Set it to stop the planner."""
        self._replies: list[str] = []
        self._planner = Planner(
            project.repo,
            project.settings,
            Prompts(project.checkout),
            goal.strip(),
            *choose_base(project, base),
            agent,
            lambda text: project.note(project.writer.mask.secrets(text)),
            self.interrupt,
        )
        if checkout.has_edits(project.repo):
            project.note("uncommitted changes are not seen by the planner, nor by the mission")

    def propose(self, reply: str = "") -> Proposal:
        """Run the planner: for a first plan, or with `reply` to change the present one."""
        planner = self._planner
        had_one = self.file.exists()
        if had_one:
            planner.answer = self._text().decode(errors="replace")
        self._replies += filter(None, [reply.strip()])
        try:
            plan = planner.ask(self._replies, self._adopt)
        except NoPlan as error:
            if had_one or not planner.answer:
                raise
            places.replace(kept := self.file.with_suffix(UNCHECKED), planner.answer.encode())
            hint = f"Its last answer is kept. Correct it, then: git mission create {kept}"
            raise NoPlan(error.message, hint) from None
        places.replace(self.file, yamlio.dump(plan.model_dump(mode="json", exclude_defaults=True)))
        return self.current()

    def current(self) -> Proposal:
        """The plan as its file now has it."""
        plan = self._read()
        checks, validators = plans.frozen(plan, self.project.settings, bool(self.project.agent))
        return Proposal(
            plan=plan.model_dump(mode="json") | {"id": plans.mission_id(plan), "checks": checks},
            file=str(self.file),
            commands=plans.commands(checks, plan.features, plan.assertions),
            validators=list(validators),
            least_runs=proposal.least_runs(plan, len(validators)),
            longest_chain=proposal.longest_chain(plan),
            usage=self._planner.usage.model_dump(),
        )

    def accept(self) -> Status:
        recorded = create(self.project, self._read())
        self.file.unlink()
        return recorded

    def _text(self) -> bytes:
        return read_input(self.file, "Run the command again.")

    def _read(self) -> Plan:
        return read_plan(self._text(), str(self.file))

    def _adopt(self, answer: str) -> Plan:
        project, planner = self.project, self._planner
        plan = read_plan(answer.encode())
        require_no_secret(
            project, plans.commands(plan.checks or [], plan.features, plan.assertions)
        )
        for agent in {feature.agent for feature in plan.features if feature.agent}:
            registry.usable([agent], project.settings)
        taken = project.record.folders(project.record.tip())
        return proposal.adopted(plan, planner.goal, planner.base, project.settings, taken)
