"""The agents of one run: which can be asked now, and what they may still spend."""

import math
import time
from collections import Counter

from gitmission.agents import registry
from gitmission.engine.executor import ThisMachine
from gitmission.engine.run import Run
from gitmission.model.base import Role
from gitmission.model.job import AgentResult, Fault
from gitmission.model.record import Feature
from gitmission.model.text import one_line
from gitmission.rules import staffing

_WAITING = "waiting until"


class Staff:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._usable: dict[tuple[str, ...], list[str]] = {}
        self._resting: dict[str, float] = {}
        self._refusals: Counter[str] = Counter()
        self._limits: dict[str, str] = {}
        self._told: set[str] = set()
        self._shares: dict[str, float] = {}
        """What each task that is at work may spend."""
        self._outgrown: set[str] = set()
        self._priced = staffing.tried(run.mission)
        """Agents that have shown what an attempt costs, or that they do not tell."""

    def candidates(self, role: Role, own: str | None = None) -> list[str]:
        """Raises if there is no agent that could take the role."""
        run = self.run
        named = tuple(staffing.agents_for(role, own, run.options.agent, run.settings))
        if named not in self._usable:
            found = self._usable[named] = run.executor.usable(list(named), run.settings)
            if not named:
                run.note(f"using {found[0]}, the first agent found (set default_agent to choose)")
            for name in named:
                if name not in found:
                    self._tell_once(f"{name} is not installed, so it is passed over")
            for name in found if isinstance(run.executor, ThisMachine) else []:
                self._tell_once(registry.inherited_keys(name, run.settings))
        return self._usable[named]

    def _tell_once(self, text: str | None) -> None:
        if text and text not in self._told:
            self._told.add(text)
            self.run.note(text)

    def _for(self, feature: Feature) -> list[str]:
        return self.candidates(staffing.role_of(feature), feature.agent)

    def require_all(self) -> None:
        """Refuse now, and not hours into the run, if a feature will find no agent."""
        for role, own in staffing.vacancies(self.run.mission):
            self.candidates(role, own)

    def pick(self, feature: Feature) -> str | None:
        agent = staffing.first_free(self._for(feature), self._resting, time.time())
        if agent and self.run.doing.startswith(_WAITING):
            self.run.doing = ""
        return agent

    def free(self, role: Role) -> str | None:
        return staffing.first_free(self.candidates(role), self._resting, time.time())

    def back_at(self, feature: Feature) -> float:
        """When an agent for it comes back. If none will soon enough, the run pauses."""
        agent = min(self._for(feature), key=lambda name: self._resting.get(name, 0))
        if (when := self._resting.get(agent, 0)) == math.inf:
            if not self.run.activity:  # until then, other agents have work that can go on
                self.run.pause(self._limits[agent])
        else:
            self.run.doing = f"{_WAITING} {_clock(when)}: {self._limits.get(agent, '')}"
        return when

    def heard_from(self, result: AgentResult) -> None:
        run, agent, fault = self.run, result.agent, result.fault
        share = self._shares.pop(result.task, None)
        cost = result.usage.cost_usd if result.usage else None
        if fault and fault.kind == "login":
            login = registry.adapter(agent, run.settings).login
            cure = f" (log in with `{login}`)" if login else ""
            run.pause(f"{agent} cannot log in{cure}: {one_line(fault.message)}")
        elif fault and fault.kind == "unreachable":
            run.pause(fault.message)
        elif fault and fault.kind == "budget":
            self._outgrown.add(result.feature)
            if not (share and cost and cost >= share * 0.99):  # or it would be stopped for ever
                self._pause_for_money(cost)
        elif fault and fault.kind == "limit":
            self._rest(agent, fault)
        elif not fault or fault.kind == "timeout":
            self._refusals[agent] = 0
            self._priced.add(agent)
            if run.options.budget_usd is not None and cost is None:
                self._tell_once(
                    f"{agent} reports no cost, so the budget cannot count what it spends"
                )

    def _rest(self, agent: str, fault: Fault) -> None:
        now = time.time()
        if self._resting.get(agent, 0) > now:
            return  # another attempt met the same limit
        self._refusals[agent] += 1
        until = self._resting[agent] = staffing.rest_until(fault, self._refusals[agent], now)
        resets = f" (it resets at {_clock(fault.resets)})" if fault.resets else ""
        what = "gets no answer from its provider" if fault.outage else "has reached a usage limit"
        self._limits[agent] = f"{agent} {what}{resets}: {one_line(fault.message)}"
        again = "" if until == math.inf else f"; it is asked again at {_clock(until)}"
        self.run.note(self._limits[agent] + again)

    def _left(self) -> float | None:
        run = self.run
        if run.options.budget_usd is None:
            return None
        unrecorded = sum(activity.get("cost_usd") or 0 for activity in run.activity.values())
        return run.options.budget_usd - (run.mission.usage().cost_usd or 0) - unrecorded

    def within_budget(self) -> bool:
        """Whether one more agent may start. Pauses the run once all is spent and counted."""
        if (left := self._left()) is not None and left <= 1e-9:
            if not self._shares:
                self._pause_for_money()
            return False
        return left is None or self._share(left, 1) > 0

    def grant(self, task: str, agent: str, feature: str = "") -> float | None:
        """The task's share of the budget.

        All that is free goes to one that has outgrown a share, and to a program that cannot be
        held to a share while nobody knows what it costs.
        """
        if (left := self._left()) is None:
            return None
        run = self.run
        pending = (f.id for f in run.mission.features.values() if f.status == "pending")
        others = sum(name != feature and name not in run.activity for name in pending)
        places = min(run.options.jobs - len(self._shares), others + 1)
        unknown = registry.own(agent, run.settings).command and agent not in self._priced
        alone = unknown or feature in self._outgrown
        self._shares[task] = self._share(left, 1 if alone else places)
        return self._shares[task]

    def _share(self, left: float, places: int) -> float:
        spent = {now["task"]: now.get("cost_usd") or 0 for now in self.run.activity.values()}
        promised = [max(share - spent.get(task, 0), 0) for task, share in self._shares.items()]
        landing = [cost for task, cost in spent.items() if task not in self._shares]
        usual = staffing.usual_cost(self.run.mission, landing)
        return staffing.share(left, promised, places, usual)

    def _pause_for_money(self, just_spent: float | None = None) -> None:
        budget = self.run.options.budget_usd or 0
        spent = budget - (self._left() or 0) + (just_spent or 0)
        self.run.pause(
            f"{staffing.OUT_OF_MONEY} ${budget:g} is spent (${round(spent, 4):g} so far); "
            f"go on with a higher one: git mission run {self.run.mission.id} --budget-usd N"
        )


def _clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(moment))
