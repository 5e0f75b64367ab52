"""Keep the agents busy: start what is ready, and take in what comes back."""

import math
import threading
import time
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from gitmission.engine.merge_queue import MergeQueue
from gitmission.engine.run import Run
from gitmission.engine.sessions import Homes, last_session
from gitmission.engine.staff import Staff
from gitmission.engine.task_log import run_as_task
from gitmission.git.worktree import kept_folder
from gitmission.local.inbox import Delivery
from gitmission.model.job import AgentJob, AgentResult
from gitmission.model.mission import Event, Mission
from gitmission.model.names import now
from gitmission.model.record import Feature
from gitmission.rules import attempts, mishaps, schedule, validation, verdicts
from gitmission.rules.staffing import role_of
from gitmission.rules.validation import Assignment

if TYPE_CHECKING:
    from gitmission.engine.briefing import Briefer

QUICK = 0.5
"""With checks that take fewer seconds, a worker's place is kept until its work has landed: what
that makes ready is often more urgent than anything that is ready before."""
LONGEST_KEPT = 2.0


@dataclass
class Running:
    task: str
    asked: str
    given: Assignment | None
    stop: threading.Event = field(default_factory=threading.Event)


class Crew:
    def __init__(self, run: Run, queue: MergeQueue) -> None:
        self.run = run
        self.queue = queue
        self.staff = Staff(run)
        self.running: dict[str, Running] = {}
        self.homes = Homes(2 * run.options.jobs)
        self.lent = 0
        """Places that agents other than the features' have taken."""
        self.chains = schedule.chain_lengths(run.mission)
        self.wake_at = math.inf
        """When an agent comes back from a usage limit, or a place is no longer kept."""
        self._kept_until: dict[str, float] = {}
        self._kept = 0

    @property
    def busy(self) -> set[str]:
        return self.running.keys() | self.queue.deliveries.keys()

    @property
    def has_room(self) -> bool:
        return len(self.running) + self.lent + self._kept < self.run.options.jobs

    @cached_property
    def briefer(self) -> "Briefer":
        from gitmission.engine.briefing import Briefer
        from gitmission.engine.prompts import Prompts

        return Briefer(self.run.repo, self.run.record, Prompts(self.run.repo.top))

    def stop_outdated(self) -> None:
        for name, running in self.running.items():
            if not attempts.still_wanted(self.run.mission, name, running.asked):
                running.stop.set()

    def tick(self) -> None:
        run = self.run
        self._kept_until = {
            name: until
            for name, until in self._kept_until.items()
            if name in self.queue.deliveries and until > time.time()
        }
        self._kept = len(self._kept_until)
        self.wake_at = min(self._kept_until.values(), default=math.inf)
        if not self.has_room or not run.may_start:
            return
        in_play = self.queue.files_in_play()
        for feature in schedule.ready(run.mission, self.busy, self.chains):
            if not self.has_room or not self.staff.within_budget():
                break
            if not in_play.isdisjoint(feature.contested):
                self._kept += 1  # it starts on the tip that this batch leaves
            elif agent := self.staff.pick(feature):
                self._start(feature, agent)
            else:
                self.wake_at = min(self.wake_at, self.staff.back_at(feature))

    def _start(self, feature: Feature, agent: str) -> None:
        run, mission, tip, briefer = self.run, self.run.mission, self.run.branch.tip, self.briefer
        given = None if feature.builds else validation.assignment(mission, run.branch, feature)
        activity = run.start_task(feature.id, role_of(feature), agent, feature=feature.id)
        running = Running(activity["task"], attempts.asked(mission, feature), given)
        self.running[feature.id] = running
        number = attempts.number(feature)
        budget = self.staff.grant(running.task, agent, feature.id)
        spared = self.homes.of_others(mission, feature)
        run.note(f"{feature.id} started: {agent}, attempt {number}")

        def listen(event: dict[str, Any]) -> None:
            if event["type"] == "usage":
                activity["cost_usd"] = event["usage"]["cost_usd"]
            elif event["type"] in ("action", "text", "output") and event["text"].strip():
                activity["action"] = event["text"][-2000:]

        def stopped() -> bool:
            return running.stop.is_set() or run.stop.is_set()

        def work() -> AgentResult:
            told = (
                briefer.validator(mission, feature, given)
                if given
                else briefer.worker(mission, feature, tip)
            )
            job = AgentJob(
                task=running.task,
                agent=agent,
                settings=run.settings,
                attempt=number,
                resume=last_session(run.tasks, feature, agent) if feature.builds else None,
                spared=spared,
                budget_usd=budget,
                mission=mission.id,
                feature=feature.id,
                **told,
            )
            result = run_as_task(run.tasks, run.executor, job, listen, stopped)
            if feature.builds and not attempts.interrupted(result):
                self.queue.inbox.put(Delivery(result=result, asked=running.asked))
            return result

        run.spawn(work, partial(self._ended, running))

    def _ended(self, running: Running, result: AgentResult) -> None:
        run, name = self.run, result.feature
        del self.running[name], run.activity[name]
        self.staff.heard_from(result)
        self.homes.note(result)
        for line in mishaps.notes(result, result.kept or str(kept_folder(run.repo, result.task))):
            run.note(line)
        if attempts.interrupted(result):
            self._interrupted(result)
        elif running.given:
            run.write(partial(self._judge, running, result))
        else:
            self.queue.offer(Delivery(result=result, asked=running.asked))
            if run.check_seconds < QUICK and schedule.awaited(run.mission, name, self.chains):
                self._kept_until[name] = time.time() + LONGEST_KEPT

    def _judge(self, running: Running, result: AgentResult, mission: Mission) -> Event | None:
        if not (running.given and attempts.still_wanted(mission, result.feature, running.asked)):
            return attempts.interrupt(mission, result, attempts.OUTDATED, self.run.settings, now())
        return verdicts.judge(mission, result, running.given, self.run.settings, now())

    def _interrupted(self, result: AgentResult) -> None:
        assert result.fault
        run, why = self.run, result.fault.message
        killed = run.tasks.stop_file(result.task).exists()
        if killed:
            why = "its task was killed"
        elif result.fault.kind == "stopped" and result.work and result.work.changes:
            why += "; its work so far is kept"
        run.write(lambda m: attempts.interrupt(m, result, why, run.settings, now(), hold=killed))
        if result.fault.kind == "setup":
            run.fail_setup(f"{result.feature}: {why}")
