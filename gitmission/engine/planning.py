"""Ask the planner for a plan, in a throwaway worktree, until it gives a valid one."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from gitmission.agents.transcript import on_action
from gitmission.engine.executor import ThisMachine
from gitmission.engine.prompts import Prompts
from gitmission.engine.task_log import run_as_task
from gitmission.errors import BadInput, MissionError
from gitmission.git.repo import Repo
from gitmission.local.tasks import Tasks
from gitmission.model.job import AgentJob, AgentResult, Resume
from gitmission.model.names import new_id
from gitmission.model.plan import Plan
from gitmission.model.record import Usage
from gitmission.model.settings import Settings
from gitmission.model.text import one_line
from gitmission.rules import attempts, staffing

MOST_TEXT = 40_000
"""Characters of the goal, and of an earlier plan, that go into the prompt itself."""


class NoPlan(MissionError):
    """The planner did not get as far as a valid plan."""


@dataclass
class Planner:
    """One conversation about one goal."""

    repo: Repo
    settings: Settings
    prompts: Prompts
    goal: str
    base: str
    commit: str
    agent: str | None
    note: Callable[[str], None]
    interrupt: threading.Event
    answer: str = ""
    """The last plan that was written, valid or not."""
    results: list[AgentResult] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        return Usage.total([result.usage for result in self.results])

    def ask(self, replies: list[str], read: Callable[[str], Plan]) -> Plan:
        """`read` raises `BadInput` with what is wrong, which goes back to the planner."""
        named = staffing.agents_for("planner", None, self.agent, self.settings)
        agents = ThisMachine(self.repo).usable(named, self.settings)
        errors = ""
        tries = 0
        while tries < self.settings.limits.attempts:
            result = self._attempt(agents[0], replies, errors)
            if result.fault and result.fault.kind == "stopped":
                raise NoPlan("Planning was stopped.", "Run the command again when you want a plan.")
            if result.fault and attempts.interrupted(result):
                why = f"{agents.pop(0)} could not plan: {result.fault.message}"
                if result.fault.kind not in ("limit", "login") or not agents:
                    raise NoPlan(why, "Remove the cause, or choose another agent with --agent.")
                self.note(why)
                continue
            tries = tries + 1
            self.answer = result.answer or self.answer
            try:
                if result.answer.strip():
                    return read(result.answer)
                errors = result.problem or "the file for the plan is empty"
            except BadInput as error:
                errors = error.message
            self.note(f"no valid plan yet: {one_line(errors)}")
        raise NoPlan(
            f"The planner gave no valid plan within limits.attempts:\n{errors}",
            f"See what it did with: git mission task logs {self.results[-1].task}",
        )

    def _attempt(self, agent: str, replies: list[str], errors: str) -> AgentResult:
        task = new_id("t")
        tasks = Tasks(self.repo.local)
        settings = self.settings
        prompt = self.prompts.render(
            "planner",
            goal=self.goal,
            base=self.base,
            earlier=self.answer,
            replies=replies,
            errors=errors,
            checks=settings.checks,
            validators=settings.validators,
            jobs=settings.jobs,
            most_text=MOST_TEXT,
        )
        job = AgentJob(
            task=task,
            role="planner",
            agent=agent,
            settings=settings,
            prompt=prompt,
            attempt=len(self.results) + 1,
            base=self.commit,
            files={"goal.md": self.goal} | ({"plan.yaml": self.answer} if self.answer else {}),
            resume=self._resume(agent),
            budget_usd=self._budget_left(),
        )
        self.note(f"{agent} is planning, as task {task}")
        listen = on_action(lambda text: self.note(f"  {one_line(text, 100)}"))
        with tasks.alive(task):
            tasks.start(task, "planner", agent, task, name="plan")
            executor = ThisMachine(self.repo)
            result = run_as_task(tasks, executor, job, listen, self.interrupt.is_set)
        for deed in result.strayed:
            self.note(f"the planner {deed}")
        self.results.append(result)
        return result

    def _resume(self, agent: str) -> Resume | None:
        """Its session still holds what it has read of the repository."""
        last = self.results[-1] if self.results else None
        if not (last and last.session and last.agent == agent):
            return None
        usage = Usage.total([r.usage for r in self.results if r.session == last.session])
        return Resume(session=last.session, worktree=last.worktree, usage=usage)

    def _budget_left(self) -> float | None:
        budget = self.settings.limits.budget_usd
        spent = self.usage.cost_usd or 0
        if budget is not None and spent >= budget:
            raise NoPlan(
                f"Planning has spent ${spent:.2f}, and limits.budget_usd is ${budget:g}.",
                "Raise the limit in .gitmission.yaml, then run the command again.",
            )
        return None if budget is None else budget - spent
