"""Land finished work: stack it on the tip, check the result, and only then move the branch."""

import time
from dataclasses import dataclass, replace
from functools import partial

from gitmission.engine.run import Run
from gitmission.git import commits
from gitmission.git.commits import Move
from gitmission.git.writer import BranchMoved, CheckedOut
from gitmission.local.inbox import Delivery, Inbox
from gitmission.model.job import CheckResult
from gitmission.model.mission import Event, Mission
from gitmission.model.names import now
from gitmission.model.record import Ran, Tip
from gitmission.model.status import Activity
from gitmission.model.text import listing
from gitmission.rules import attempts, building
from gitmission.rules.building import Landing, Setback
from gitmission.rules.commit_message import message
from gitmission.rules.merge_queue import Queue


@dataclass
class Batch:
    onto: str
    commit: str
    tree: str
    landings: list[Landing]
    outdated: bool = False
    """Some of it is no longer wanted, so its checks may stop."""

    def moot(self) -> bool:
        return self.outdated

    @property
    def names(self) -> list[str]:
        return [landing.result.feature for landing in self.landings]


class MergeQueue:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.inbox = Inbox(run.repo.local, run.mission.id)
        self.order = Queue()
        self.deliveries: dict[str, Delivery] = {}
        self.batch: Batch | None = None
        self._overtaken: set[str] = set()
        """Commands of landed features that later work has made fail, with no batch to blame."""

    def offer(self, delivery: Delivery) -> None:
        """Queue a worker's result, or send it back at once if no check could save it."""
        result = delivery.result
        if not attempts.still_wanted(self.run.mission, result.feature, delivery.asked):
            self._discard(delivery)
        elif problem := building.objection(result, self.run.mission.features[result.feature]):
            self._send_back(delivery, Setback(problem))
        else:
            assert result.work
            self.deliveries[result.feature] = delivery
            self.order = self.order.add(result.feature, frozenset(result.work.changes))
            self.run.activity[result.feature] = Activity(
                phase="queued",
                task=result.task,
                agent=result.agent,
                since=time.time(),
                action="",
                cost_usd=result.usage.cost_usd if result.usage else None,
            )

    def files_in_play(self) -> set[str]:
        return self.order.in_play(self.batch.names if self.batch else [])

    def tick(self, busy: set[str]) -> bool:
        """Start on the next batch. Says whether any work was sent back instead."""
        run = self.run
        before = len(self.deliveries)
        if not self.deliveries or run.stop.is_set():
            return False
        self._drop_outdated()
        if self.batch or run.checked_out_in:
            return len(self.deliveries) < before
        features = [run.mission.features[name] for name in busy if name in run.mission.features]
        reserved = {path: feature.id for feature in features for path in feature.contested}
        batch = self._stack(self.order.next_batch(reserved))
        if batch.landings:
            self._check(batch)
        return len(self.deliveries) < before

    def _drop_outdated(self) -> None:
        for name, delivery in list(self.deliveries.items()):
            if attempts.still_wanted(self.run.mission, name, delivery.asked):
                continue
            if self.batch and name in self.batch.names:
                self.batch.outdated = True
            else:
                self._discard(delivery)

    def _stack(self, names: list[str]) -> Batch:
        run = self.run
        batch = Batch(run.branch.tip, run.branch.tip, run.branch.tree, [])
        for name in names:
            delivery, feature = self.deliveries[name], run.mission.features[name]
            result = delivery.result
            assert result.work and result.handoff
            merged = commits.merge(run.repo, batch.commit, result.work.commit)
            if merged.conflicts and batch.commit == batch.onto:
                problem = (
                    f"it conflicts with work that landed first, in {listing(merged.conflicts)}"
                )
                self._send_back(delivery, Setback(problem, raced_on=merged.conflicts))
            elif merged.conflicts:
                continue  # with work that has not landed, and may not: look again later
            elif merged.tree == batch.tree and not feature.merges:
                if not batch.landings or not result.work.changes:
                    batch.landings.append(Landing(result, None))
            else:
                summary = run.record.mask(result.handoff.summary)
                text = message(run.mission.id, name, feature.description, summary)
                parents = [batch.commit, *filter(None, [feature.merges])]
                batch.commit = commits.commit(run.repo, merged.tree, parents, text, shared=True)
                batch.tree = merged.tree
                batch.landings.append(Landing(result, batch.commit))
        return batch

    def _check(self, batch: Batch) -> None:
        run, self.batch = self.run, batch
        features = [run.mission.features[name] for name in batch.names]
        rivals = building.rivals(run.branch, {landing.result.base for landing in batch.landings})
        rivals = [] if any(feature.merges for feature in features) else rivals
        commands, optional = building.commands_for(run.mission, features, rivals)
        own, _ = building.commands_for(run.mission, features, [])
        commands = [c for c in commands if c in own or c not in self._overtaken]
        first = batch.landings[0].result
        moved = len(features) == 1 and first.base != batch.onto
        alone = first.work.commit if first.work and moved else None
        self._show(batch, "checking")
        then = partial(self._checked, batch, own, optional)
        run.check(batch.commit, batch.tree, commands, optional, then, alone, batch.moot)

    def _show(self, batch: Batch, phase: str) -> None:
        for name in batch.names:
            self.run.activity[name]["phase"] = phase

    def _checked(
        self, batch: Batch, own: list[str], optional: list[str], checked: CheckResult
    ) -> None:
        self.batch = None
        self._show(batch, "queued")
        if checked.fault and checked.fault.kind != "setup":
            return
        failed = [ran for ran in checked.ran if not ran.passed and ran.command not in optional]
        if not failed and not checked.fault:
            self._land(batch, checked.ran)
        elif checked.fault or failed[-1].command in own:
            self._failed(batch, checked)
        elif batch.onto == (branch := self.run.branch).tip:
            self.batch = batch
            theirs = [failed[-1].command]
            then = partial(self._tried_without, batch, checked)
            self.run.check(branch.tip, branch.tree, theirs, theirs, then, moot=batch.moot)

    def _tried_without(self, batch: Batch, checked: CheckResult, without: CheckResult) -> None:
        """Another feature's command counts against a batch only if it passes without it."""
        self.batch = None
        if without.fault and without.fault.kind != "setup":
            return
        if without.fault or without.ran[-1].passed:
            self._failed(batch, checked)
        else:
            self._overtaken.add(without.ran[-1].command)

    def _failed(self, batch: Batch, checked: CheckResult) -> None:
        if batch.onto == self.run.branch.tip:
            self.order = self.order.failed(batch.names)
            if len(batch.landings) == 1:
                name = batch.names[0]
                feature = self.run.mission.features.get(name)
                setback = building.blame(self.run.mission, feature, checked)
                self._send_back(self.deliveries[name], setback)
            else:
                why = attempts.failure_of(checked.ran[-1])
                self.run.note(f"{why} on {listing(batch.names)} together; splitting them")

    def _land(self, batch: Batch, ran: list[Ran]) -> None:
        run = self.run
        tip = Tip(commit=batch.commit, tree=batch.tree, ran=ran)

        def decide(mission: Mission) -> Event | None:
            """What was checked must still be what is asked for."""
            wanted = (
                attempts.still_wanted(mission, n, self.deliveries[n].asked) for n in batch.names
            )
            covered = {one.command for one in ran} >= set(mission.head.checks)
            if not (all(wanted) and covered) or mission.head.state == "cancelled":
                return None
            return building.land(mission, batch.landings, tip, run.settings, now())

        try:
            if not run.write(decide, [Move(run.ref, batch.commit, batch.onto)]):
                return
        except (BranchMoved, CheckedOut):
            run.refresh()
            return
        added = {one.commit: one.result.feature for one in batch.landings if one.commit}
        own = run.branch.own | added
        run.branch = replace(run.branch, tip=batch.commit, tree=batch.tree, own=own)
        for name in batch.names:
            self._forget(self.deliveries[name])

    def _send_back(self, delivery: Delivery, setback: Setback) -> None:
        result, settings = delivery.result, self.run.settings

        def decide(mission: Mission) -> Event | None:
            if not attempts.still_wanted(mission, result.feature, delivery.asked):
                return attempts.interrupt(mission, result, attempts.OUTDATED, settings, now())
            return building.send_back(mission, result, setback, settings, now())

        self.run.write(decide)
        self._forget(delivery)

    def _discard(self, delivery: Delivery) -> None:
        self._send_back(delivery, Setback(attempts.OUTDATED))

    def _forget(self, delivery: Delivery) -> None:
        name = delivery.result.feature
        self.inbox.remove(delivery.result.task)
        if self.deliveries.pop(name, None):
            self.order = self.order.without([name])
            self.run.activity.pop(name, None)
