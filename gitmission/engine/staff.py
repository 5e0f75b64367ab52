"""The agents of one run: which can be asked now, and what they may still spend."""

import math
import time
from collections import Counter

from gitmission.engine.run import Run
from gitmission.model.base import Role
from gitmission.model.job import AgentResult, Fault
from gitmission.model.record import Feature
from gitmission.model.text import one_line
from gitmission.rules import staffing


class Staff:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._usable: dict[tuple[str, ...], list[str]] = {}
        self._resting: dict[str, float] = {}
        self._refusals: Counter[str] = Counter()
        self._limits: dict[str, str] = {}
        self._costless: set[str] = set()

    def candidates(self, role: Role, own: str | None = None) -> list[str]:
        """Raises if there is no agent that could take the role."""
        run = self.run
        named = tuple(staffing.agents_for(role, own, run.options.agent, run.settings))
        if named not in self._usable:
            found = self._usable[named] = run.executor.usable(list(named), run.settings)
            if not named:
                run.note(f"using {found[0]}, the first agent found (set default_agent to choose)")
        return self._usable[named]

    def _for(self, feature: Feature) -> list[str]:
        role: Role = "worker" if feature.kind == "work" or feature.kind == "fix" else feature.kind
        return self.candidates(role, feature.agent)

    def require_all(self) -> None:
        """Refuse now, and not hours into the run, if a feature will find no agent."""
        mission = self.run.mission
        pending = [f for f in mission.features.values() if f.status == "pending"]
        for feature in pending:
            self._for(feature)
        for kind in mission.head.validators if pending else []:
            self.candidates(kind)

    def pick(self, feature: Feature) -> str | None:
        return staffing.first_free(self._for(feature), self._resting, time.time())

    def free(self, role: Role) -> str | None:
        return staffing.first_free(self.candidates(role), self._resting, time.time())

    def back_at(self, feature: Feature) -> float:
        """When an agent for it comes back. If none will soon enough, the run pauses."""
        agent = min(self._for(feature), key=lambda name: self._resting.get(name, 0))
        if (when := self._resting.get(agent, 0)) == math.inf:
            self.run.pause(self._limits[agent])
        else:
            self.run.doing = f"waiting until {_clock(when)}: {self._limits.get(agent, '')}"
        return when

    def heard_from(self, result: AgentResult) -> None:
        run, agent, fault = self.run, result.agent, result.fault
        if fault and fault.kind == "login":
            run.pause(f"{agent} cannot log in: {one_line(fault.message)}")
        elif fault and fault.kind == "limit":
            self._rest(agent, fault)
        elif not fault:
            self._refusals[agent] = 0
            silent = not result.usage or result.usage.cost_usd is None
            if run.options.budget_usd is not None and silent and agent not in self._costless:
                self._costless.add(agent)
                run.note(f"{agent} reports no cost, so the budget cannot count what it spends")

    def _rest(self, agent: str, fault: Fault) -> None:
        now = time.time()
        if self._resting.get(agent, 0) > now:
            return  # another attempt met the same limit
        self._refusals[agent] += 1
        until = self._resting[agent] = staffing.rest_until(fault, self._refusals[agent], now)
        resets = f" (it resets at {_clock(fault.resets)})" if fault.resets else ""
        self._limits[agent] = (
            f"{agent} has reached a usage limit{resets}: {one_line(fault.message)}"
        )
        again = "" if until == math.inf else f"; it is asked again at {_clock(until)}"
        self.run.note(self._limits[agent] + again)

    def budget_left(self) -> float | None:
        run = self.run
        if run.options.budget_usd is None:
            return None
        unrecorded = sum(activity.get("cost_usd") or 0 for activity in run.activity.values())
        return run.options.budget_usd - (run.mission.usage().cost_usd or 0) - unrecorded

    def within_budget(self) -> bool:
        """Pauses the run when it is not."""
        left, budget = self.budget_left(), self.run.options.budget_usd
        if left is None or budget is None or left > 1e-9:
            return True
        self.run.pause(f"the budget of ${budget:g} is spent (${budget - left:.2f} so far)")
        return False


def _clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(moment))
