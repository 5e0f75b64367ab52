"""When the planner is asked about a milestone's loose ends, and what its answer may change."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter

from gitmission.errors import BadInput
from gitmission.model.document import MAX_HANDOFF, parse
from gitmission.model.job import AgentResult
from gitmission.model.mission import Event, Mission
from gitmission.model.record import Feature, Item, Signature, Triage, Usage
from gitmission.model.task import INTERRUPTED, Task
from gitmission.model.text import count, one_line
from gitmission.model.triage import Dismissal, Fix, Sorting, Split
from gitmission.rules.attempts import interrupted
from gitmission.rules.draft import Draft, last_round
from gitmission.rules.mishaps import raise_items
from gitmission.rules.plan import edges
from gitmission.rules.steering import agent_may_dismiss

TASK_NAME = "triage of "
MOST_ITEMS = 100
MOST_FAILED = 10
SORTABLE = ("issue", "undone", "flaky")
"""The other kinds exist so that a person looks, and a fix would end them unseen."""


@dataclass(frozen=True)
class LooseEnds:
    milestone: str
    items: list[Item]
    failed: list[Feature]

    @property
    def keys(self) -> list[str]:
        return [item.id for item in self.items] + [f.attempts[-1].task for f in self.failed]


def due(mission: Mission, rounds: int) -> Iterator[LooseEnds]:
    """What has not been asked yet, for each milestone in which nothing more can happen."""
    asked = {key for triage in mission.triages.values() for key in triage.asked}
    items = [item for item in mission.items.values() if _loose(item) and item.id not in asked]
    failed = [
        f for f in mission.features.values() if _worn_out(f) and f.attempts[-1].task not in asked
    ]
    if not (items or failed):
        return
    moving = _moving(mission)
    for name in dict.fromkeys([f.milestone for f in failed] + [i.milestone for i in items]):
        if name not in moving and last_round(mission, name) < rounds:
            yield LooseEnds(
                name,
                [item for item in items if item.milestone == name][:MOST_ITEMS],
                [feature for feature in failed if feature.milestone == name][:MOST_FAILED],
            )


def _loose(item: Item) -> bool:
    unclaimed = item.status == "open" and not item.fix
    return unclaimed and item.severity == "non_blocking" and item.kind in SORTABLE


def _worn_out(feature: Feature) -> bool:
    """It used up its attempts. One that a person stopped stays as they left it."""
    tried = bool(feature.attempts) and feature.attempts[-1].result == "failed"
    return feature.builds and feature.status == "failed" and tried


def _moving(mission: Mission) -> set[str]:
    """The milestones with a feature that can still start without anyone's help."""
    features = mission.features
    if all(feature.status in ("done", "pending") for feature in features.values()):
        return {feature.milestone for feature in features.values() if feature.status == "pending"}
    graph = {f.id: f.needs or [] for f in features.values()}
    graph |= edges([f for f in features.values() if f.kind == "work"])
    stuck: set[str] = set()
    for name in TopologicalSorter(graph).static_order():
        feature = features.get(name)
        if feature is None or feature.status == "failed":
            stuck.add(name)
        elif feature.status == "pending":
            refused = any(n in features and features[n].status == "cancelled" for n in graph[name])
            if (refused and feature.needs is not None) or not stuck.isdisjoint(graph[name]):
                stuck.add(name)
    return {f.milestone for f in features.values() if f.status == "pending" and f.id not in stuck}


def settle(mission: Mission, ends: LooseEnds, result: AgentResult, killed: bool, at: str) -> Event:
    """Carry out each decision that is allowed and still applies. All else stays as it is."""
    sorter = _Sorter(Draft(mission, at), ends, f"planner ({result.agent})")
    try:
        answer = parse(Sorting, result.answer.encode(), "its answer", "", MAX_HANDOFF)
        sorter.problems += filter(None, [result.fault.message if result.fault else result.problem])
    except BadInput as error:
        answer = Sorting()
        sorter.problems.append(error.message)
    if not interrupted(result) and mission.head.state != "cancelled":
        sorter.carry_out(answer)
    record = Triage(
        task=result.task,
        agent=result.agent,
        milestone=ends.milestone,
        started=result.started,
        ended=result.ended,
        asked=[] if interrupted(result) and not killed else ends.keys,
        summary=answer.summary,
        problems=[one_line(problem, 400) for problem in sorter.problems[:20]],
        usage=result.usage,
    )
    sorter.draft.put(record)
    raise_items(sorter.draft, None, result)
    nothing = "no usable answer, so nothing changes" if sorter.problems else "left for a person"
    said = f" ({one_line(answer.summary, 400)})" if answer.summary else ""
    return sorter.draft.event(f"triage of {ends.milestone}: {sorter.tally() or nothing}{said}")


def cut_short(task: Task, at: str, _: Mission) -> Event:
    """What a planner had spent when its runner died. It will be asked again."""
    record = Triage(
        task=task["task_id"],
        agent=task["agent"],
        milestone=task.get("name", "").removeprefix(TASK_NAME),
        started=task["started"],
        ended=task.get("ended", at),
        problems=[INTERRUPTED],
        usage=Usage.model_validate(task.get("usage", {})),
    )
    return Event(f"triage of {record.milestone} was {INTERRUPTED}", [record])


class _Sorter:
    def __init__(self, draft: Draft, ends: LooseEnds, author: str) -> None:
        self.draft, self.author = draft, author
        self.shown = set(ends.keys)
        self.round = last_round(draft.mission, ends.milestone) + 1
        self.problems: list[str] = []
        self.fixed = self.split = self.dismissed = 0

    def carry_out(self, answer: Sorting) -> None:
        for fix in answer.fixes:  # first, so that an item named twice is fixed and not dismissed
            self._fix(fix)
        for split in answer.splits:
            self._split(split)
        for dismissal in answer.dismissals:
            self._dismiss(dismissal)

    def tally(self) -> str:
        done = [
            (self.fixed, "item", "to be fixed"),
            (self.split, "feature", "split"),
            (self.dismissed, "item", "dismissed"),
        ]
        return ", ".join(f"{count(n, noun)} {what}" for n, noun, what in done if n)

    def _item(self, name: str) -> Item | None:
        item = self.draft.mission.items.get(name)
        if item and name in self.shown and _loose(item):
            return item
        self.problems.append(f"{name} is no item that was put to it and is still open")
        return None

    def _fix(self, fix: Fix) -> None:
        if items := [item for name in dict.fromkeys(fix.items) if (item := self._item(name))]:
            self.draft.add_fix(items, self.round, description=fix.description)
            self.fixed += len(items)

    def _dismiss(self, dismissal: Dismissal) -> None:
        item = self._item(dismissal.item)
        if item and agent_may_dismiss(item):
            by = Signature(
                author=self.author, at=self.draft.at, reason=dismissal.reason, agent=True
            )
            self.draft.close_item(item.but(status="dismissed", dismissal=by))
            self.dismissed += 1
        elif item:
            self.problems.append(f"only a person can dismiss {item.id}")

    def _split(self, split: Split) -> None:
        """The steps go first. The feature keeps its demands, its commands and its dependants."""
        draft = self.draft
        feature = self.draft.mission.features.get(split.feature)
        if not (feature and _worn_out(feature) and feature.attempts[-1].task in self.shown):
            self.problems.append(f"{split.feature} is no failed feature that was put to it")
            return
        features = draft.mission.features
        above = edges([f for f in features.values() if f.kind == "work"]).get(feature.id, [])
        needs = [
            n for n in feature.needs or above if n in features and features[n].status == "done"
        ]
        steps: list[str] = []
        for number, description in enumerate(split.steps, 1):
            prefix = f"{feature.id[:16]}-step-{number}"
            step = Feature(
                id=draft.fresh_id(prefix, draft.mission.features, feature.id),
                description=description,
                kind=feature.kind,
                milestone=feature.milestone,
                needs=steps[-1:] or needs,
                agent=feature.agent,
                position=draft.mission.next_position(),
                round=self.round,
            )
            draft.put(step)
            steps.append(step.id)
        rest = f"After this had failed, the planner split off {', '.join(steps)}. What remains:"
        draft.put(
            feature.but(
                status="pending",
                description=f"{feature.description}\n\n{rest} {split.rest}",
                needs=[*needs, steps[-1]],
                forgiven=feature.charged,
                round=self.round,
            )
        )
        self.split += 1
