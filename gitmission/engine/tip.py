"""Look after the tip: its checks, its assertions' commands, its validators, and the base."""

from functools import partial

from gitmission.engine.run import Run
from gitmission.git import commits
from gitmission.model.job import CheckResult
from gitmission.model.mission import Branch
from gitmission.model.names import now
from gitmission.model.plan import Assertion
from gitmission.rules import base_moves, tip, validation


class TipKeeper:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._checking = self._measuring = False
        # A failure is never remembered: each run gives what failed before one more try.
        self._check_again = self._measure_again = True
        self._compared: tuple[str, str] | None = None
        self._seen: tuple[object, object] = None, None

    def proved(self) -> bool:
        """Whether the checks' results on the tip are known. Until then nobody could be blamed."""
        run = self.run
        if self._checking or run.trouble:
            return not self._checking and not tip.unchecked(run.mission, run.branch, again=False)
        again, self._check_again = self._check_again, False
        if not tip.unchecked(run.mission, run.branch, again):
            return True
        if not run.stop.is_set():
            self._checking, checks = True, run.mission.head.checks
            run.note(f"running the checks on {run.branch.tip[:8]}")
            then = partial(self._checked, run.branch)
            run.check(run.branch.tip, run.branch.tree, checks, checks, then)
        return False

    def _checked(self, branch: Branch, result: CheckResult) -> None:
        self._checking = False
        if self._usable(result) and branch.tip == self.run.branch.tip:
            self.run.write(lambda m: tip.check_tip(m, branch, result.ran, now()))

    def _usable(self, result: CheckResult) -> bool:
        if result.fault and result.fault.kind == "setup":
            self.run.fail_setup(result.fault.message)
        return result.fault is None

    def tick(self) -> None:
        run = self.run
        if not run.may_start:
            return
        self.compare_with_base()
        if self._seen[0] is not run.mission or self._seen[1] is not run.branch:
            self._seen = run.mission, run.branch
            if validation.add_validators(run.mission, run.branch, now()):
                run.write(lambda m: validation.add_validators(m, run.branch, now()))
        if not self._measuring and not run.branch.lost:
            again, self._measure_again = self._measure_again, False
            if due := tip.to_measure(run.mission, run.branch, again):
                self._measuring = True
                commands = list(dict.fromkeys(assertion.run or "" for assertion in due))
                then = partial(self._measured, due, run.branch.tree)
                run.check(run.branch.tip, run.branch.tree, commands, commands, then)

    def _measured(self, due: list[Assertion], tree: str, result: CheckResult) -> None:
        self._measuring = False
        if self._usable(result):
            settings = self.run.settings
            self.run.write(lambda m: tip.measure(m, due, tree, result.ran, settings, now()))

    def compare_with_base(self) -> None:
        """Once all is built, so that a busy base costs one resolution and not one a landing."""
        run, base = self.run, self.run.base_tip
        if base in (None, run.mission.head.start) or self._compared == (base, run.branch.tip):
            return
        if base and all(f.status in ("done", "cancelled") for f in run.mission.builders()):
            self._compared = base, run.branch.tip
            if paths := commits.merge(run.repo, run.branch.tip, base).conflicts:
                run.write(lambda m: base_moves.conflict(m, base, paths, now()))
