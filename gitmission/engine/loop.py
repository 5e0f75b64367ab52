"""The run loop: wait for something to end or change, then start whatever that allows."""

import contextlib
import copy
import math
import os
import time

from gitmission.engine.crew import Crew
from gitmission.engine.merge_queue import MergeQueue
from gitmission.engine.run import Run
from gitmission.engine.tip import TipKeeper
from gitmission.engine.triage import Triager
from gitmission.errors import MissionError
from gitmission.local import marks, runs
from gitmission.model.mission import Event, Mission
from gitmission.model.text import one_line
from gitmission.rules import gate, plan, schedule, steering

POLL = 0.25
"""Seconds between looks at the bell, which our own commands ring."""
REFRESH = 5.0
"""Seconds between looks at the refs, which plain git can move."""


class Loop:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.queue = MergeQueue(run)
        self.crew = Crew(run, self.queue)
        self.keeper = TipKeeper(run)
        self.triager = Triager(run, self.crew)
        self._approved: set[str] = set()
        self._bell = b""
        self._looked = self._refreshed = -math.inf
        self._published: runs.Live | None = None

    def live(self) -> runs.Live:
        run = self.run
        features = {name: copy.copy(activity) for name, activity in list(run.activity.items())}
        for activity in features.values():
            last = activity["action"].strip().rpartition("\n")[2]
            activity["action"] = one_line(run.record.mask(last))
        doing = run.record.mask(run.doing)
        task = run.options.task
        paused = run.mission.head.state == "paused"
        return runs.Live(task=task, pid=os.getpid(), features=features, doing=doing, paused=paused)

    def go(self) -> None:
        """Return when nothing is running and nothing more can start."""
        run = self.run
        if run.options.jobs:
            if run.mission.head.state == "complete":
                run.refresh()
                self.keeper.compare_with_base()
            self.crew.staff.require_all()
            if run.mission.head.state != "complete" or gate.blockers(run.mission, run.branch):
                run.write(lambda mission: steering.set_state(mission, "running"))
        try:
            self._turn_until_idle()
        except BaseException as error:
            self._abandon(error)
            raise
        if self.queue.deliveries and run.checked_out_in and not run.stop.is_set():
            run.trouble = MissionError(
                f"Work is waiting to land, but {run.ref} is checked out in {run.checked_out_in}.",
                f"Run `git switch -` there, then: git mission run {run.mission.id}",
            )
        run.write(self._conclude)
        runs.withdraw(run.repo.local, run.mission.id)
        if run.trouble:
            raise run.trouble

    def _turn_until_idle(self) -> None:
        run, stirred = self.run, True
        while True:
            if self._look() or stirred or time.time() >= self.crew.wake_at:
                self._tick()
            if not run.outstanding and self.crew.wake_at == math.inf:
                self._take_up_changes()  # one may have come in just now
                self._tick()
                if not run.outstanding and self.crew.wake_at == math.inf:
                    return
            stirred = run.receive(POLL)

    def _tick(self) -> None:
        run, head = self.run, self.run.mission.head
        if head.ended or (head.stop_now and run.options.jobs):
            run.stop.set()
        self._require_approval()
        self.crew.stop_outdated()
        self.crew.wake_at = math.inf
        while self.keeper.proved():
            self.keeper.tick()
            self.crew.tick()
            self.triager.tick()
            if not self.queue.tick(self.crew.busy):
                break

    def _look(self) -> bool:
        """Says whether anything may have changed."""
        run = self.run
        moment = time.monotonic()
        if moment - self._looked < POLL * 0.9:
            return False
        self._looked = moment
        if (live := self.live()) != self._published:
            runs.publish(run.repo.local, run.mission.id, live)
            self._published = live
        asked_to = run.options.interrupt.is_set() or run.tasks.stop_file(run.options.task).exists()
        if asked_to and not run.stop.is_set():
            run.stop.set()
            run.pause("stopped by a person", now=True)
            return True
        if runs.bell(run.repo.local) == self._bell and moment - self._refreshed < REFRESH:
            return False
        self._take_up_changes()
        return True

    def _take_up_changes(self) -> None:
        run, before = self.run, self.run.mission
        self._bell = runs.bell(run.repo.local)
        self._refreshed = time.monotonic()
        run.refresh()
        if run.mission is not before:
            self.crew.chains = schedule.chain_lengths(run.mission)
        busy = self.crew.busy
        for delivery in self.queue.inbox.waiting():
            feature = run.mission.features.get(delivery.result.feature)
            if feature and any(a.task == delivery.result.task for a in feature.attempts):
                self.queue.inbox.remove(delivery.result.task)
            elif delivery.result.feature not in busy:
                self.queue.offer(delivery)
                busy = self.crew.busy

    def _require_approval(self) -> None:
        """A `sync` during the run may bring in commands that nobody here has seen."""
        run = self.run
        name = run.mission.id
        commands = plan.commands_of(run.mission)
        if not self._approved.issuperset(commands):
            approved = marks.approved(run.repo.local, name)
            if any(command not in approved for command in commands):
                raise MissionError(
                    "The plan now has commands that came from another clone.",
                    f"See and approve them with: git mission run {name}",
                )
            self._approved = set(commands)

    def _conclude(self, mission: Mission) -> Event | None:
        run = self.run
        if mission.head.state not in ("running", "paused") or not run.options.jobs:
            return None
        if not gate.blockers(mission, run.branch) and not run.trouble:
            return steering.set_state(mission, "complete")
        if mission.head.state == "paused":
            return None
        return steering.set_state(mission, "blocked", run.trouble.message if run.trouble else "")

    def _abandon(self, error: BaseException) -> None:
        """Leave no process behind, and as true a record as can still be written."""
        run = self.run
        run.stop.set()
        while run.outstanding:
            with contextlib.suppress(Exception):
                run.receive(POLL)
        if isinstance(error, MissionError):
            run.trouble = error
            with contextlib.suppress(Exception):
                run.write(self._conclude)
