"""Put a milestone's loose ends to the planner, so that few of them wait for a person."""

from functools import partial
from typing import Any

from gitmission.engine.crew import Crew
from gitmission.engine.run import Run
from gitmission.engine.task_log import run_as_task
from gitmission.errors import BadInput
from gitmission.model.job import AgentJob, AgentResult
from gitmission.model.names import now
from gitmission.model.text import count
from gitmission.rules import triage
from gitmission.rules.triage import LooseEnds

ACTIVITY = "(triage)"
"""Its key among the run's activities. No feature can have this id."""


class Triager:
    def __init__(self, run: Run, crew: Crew) -> None:
        self.run, self.crew = run, crew
        self._wanted = run.settings.triage

    def tick(self) -> None:
        """One at a time, in a place of the crew's. It never waits for a resting agent."""
        run, staff = self.run, self.crew.staff
        if not (self._wanted and run.may_start and self.crew.has_room) or ACTIVITY in run.activity:
            return
        if not (ends := next(triage.due(run.mission, run.settings.limits.rounds), None)):
            return
        try:
            agent = staff.free("planner")
        except BadInput as error:
            self._wanted = False
            run.note(f"no triage: {error.message}")
            return
        if agent and staff.within_budget():
            self._start(ends, agent)

    def _start(self, ends: LooseEnds, agent: str) -> None:
        run, briefer = self.run, self.crew.briefer
        mission, tip = run.mission, run.branch.tip
        name = triage.TASK_NAME + ends.milestone
        activity = run.start_task(ACTIVITY, "planner", agent, name=name)
        budget = self.crew.staff.grant(activity["task"], agent)
        self.crew.lent += 1
        run.doing = name
        what = f"{count(len(ends.items), 'item')}, {count(len(ends.failed), 'failed feature')}"
        run.note(f"{name} started: {agent}, {what}")

        def listen(event: dict[str, Any]) -> None:
            if event["type"] == "usage":
                activity["cost_usd"] = event["usage"]["cost_usd"]

        def work() -> AgentResult:
            job = AgentJob(
                task=activity["task"],
                agent=agent,
                settings=run.settings,
                mission=mission.id,
                budget_usd=budget,
                **briefer.triage(mission, ends, tip),
            )
            return run_as_task(run.tasks, run.executor, job, listen, run.stop.is_set)

        run.spawn(work, partial(self._ended, ends))

    def _ended(self, ends: LooseEnds, result: AgentResult) -> None:
        run = self.run
        del run.activity[ACTIVITY]
        self.crew.lent -= 1
        run.doing = ""
        self.crew.staff.heard_from(result)
        if result.fault and result.fault.kind == "setup":
            self._wanted = False
        killed = run.tasks.stop_file(result.task).exists()
        run.write(lambda mission: triage.settle(mission, ends, result, killed, now()))
        if (recorded := run.mission.triages.get(result.task)) and recorded.problems:
            run.note(f"triage: {recorded.problems[0]}")
