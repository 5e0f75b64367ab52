"""When validators are added, what is put to them, and when their word stands."""

from dataclasses import dataclass, field

from gitmission.model.base import ValidatorKind
from gitmission.model.mission import Branch, Event, Mission
from gitmission.model.names import slug
from gitmission.model.plan import Assertion
from gitmission.model.record import Feature
from gitmission.rules.assertions import judgeable, judgements
from gitmission.rules.draft import Draft


@dataclass
class Milestone:
    name: str
    builders: list[Feature] = field(default_factory=list)
    validators: dict[str, list[Feature]] = field(default_factory=dict)
    """By kind, oldest round first."""
    built: bool = True
    wanted: bool = False
    """False when all of it was cancelled before anything landed."""

    def latest(self, kind: str) -> Feature | None:
        return self.validators[kind][-1] if kind in self.validators else None


@dataclass(frozen=True)
class Assignment:
    """What one validator is given."""

    commit: str
    tree: str
    subjects: list[str]
    assertions: list[Assertion]


def milestones(mission: Mission) -> list[Milestone]:
    found: dict[str, Milestone] = {}
    for feature in mission.features.values():
        milestone = found.get(feature.milestone)
        if milestone is None:
            milestone = found[feature.milestone] = Milestone(feature.milestone)
        if not feature.builds:
            milestone.validators.setdefault(feature.kind, []).append(feature)
            continue
        milestone.builders.append(feature)
        if feature.status in ("pending", "failed"):
            milestone.built = False
        if feature.status != "cancelled" or feature.commits:
            milestone.wanted = True
    every = list(found.values())
    return [milestone for milestone in every if milestone.wanted] or every[-1:]


def subjects(stages: list[Milestone], branch: Branch) -> dict[str, list[str]]:
    """By milestone, all there is to validate. A commit of no feature goes to the last one."""
    found: dict[str, list[str]] = {stage.name: [] for stage in stages}
    home: dict[str | None, str] = {}
    for stage in stages:
        for feature in stage.builders:
            home[feature.id] = stage.name
            if feature.status == "done" and not feature.commits:
                found[stage.name].append(feature.id)
    for commit, name in branch.own.items():
        found[home.get(name, stages[-1].name)].append(commit)
    return found


def reviewed(mission: Mission, stage: Milestone, kind: str) -> set[str]:
    rounds = [mission.verdicts.get(v.id) for v in stage.validators.get(kind, [])]
    return {subject for verdict in rounds if verdict for subject in verdict.reviewed}


def stands(mission: Mission, validator: Feature) -> bool:
    """It passed, or a person has overruled each of its blocking findings."""
    verdict = mission.verdicts.get(validator.id)
    if validator.status != "done" or verdict is None:
        return False
    return verdict.passed or all(
        item.status == "dismissed"
        for item in mission.items.values()
        if item.feature == validator.id and item.severity == "blocking"
    )


def tested_on(mission: Mission, tree: str) -> bool:
    """User-testing has seen this tree, and judged every assertion of its own on it."""
    testers = [f.id for f in mission.features.values() if f.kind == "user-testing"]
    if not any((v := mission.verdicts.get(name)) and v.tree == tree for name in testers):
        return False
    ready = judgeable(mission)
    judged = judgements(mission, tree)
    asked = [a.id for a in mission.head.assertions if not a.run and a.id in ready]
    return all(name in judged and judged[name].tree == tree for name in asked)


def add_validators(mission: Mission, branch: Branch, at: str) -> Event | None:
    """The rounds that are due now."""
    if not mission.head.validators or branch.lost:
        return None
    stages = milestones(mission)
    built = [stage for stage in stages if stage.built and (stage.wanted or branch.own)]
    if not built:
        return None
    draft = Draft(mission, at)
    todo = subjects(stages, branch)
    added = [
        _add(draft, stage, kind)
        for stage in built
        for kind in mission.head.validators
        if _round_is_due(mission, stage, kind, todo[stage.name])
    ]
    if "user-testing" in mission.head.validators and len(built) == len(stages):
        testers = [stage.latest("user-testing") for stage in milestones(draft.mission)]
        idle = all(tester and tester.status == "done" for tester in testers)
        if idle and not tested_on(mission, branch.tree):
            added.append(_add(draft, stages[-1], "user-testing"))
    return draft.event(f"add {', '.join(added)}") if added else None


def _round_is_due(mission: Mission, stage: Milestone, kind: str, todo: list[str]) -> bool:
    last = stage.latest(kind)
    if last is None or last.status != "done":
        return last is None
    if not reviewed(mission, stage, kind).issuperset(todo):
        return True
    # A fix can land and leave nothing new to see. Its findings still need a second look.
    findings = [i for i in mission.items.values() if i.feature == last.id]
    settled = all(i.status != "open" for i in findings if i.severity == "blocking")
    return settled and not stands(mission, last)


def _add(draft: Draft, stage: Milestone, kind: ValidatorKind) -> str:
    last = stage.latest(kind)
    round_ = max(last.round + 1 if last else 1, *(feature.round for feature in stage.builders))
    prefix = "-".join(filter(None, [kind, slug(stage.name[:12]), str(round_)]))
    validator = Feature(
        id=draft.fresh_id(prefix, draft.mission.features, stage.name),
        description=f"{kind.capitalize()} of {stage.name}, round {round_}",
        kind=kind,
        milestone=stage.name,
        needs=[],
        round=round_,
        position=draft.mission.next_position(),
    )
    draft.put(validator)
    return validator.id


def assignment(mission: Mission, branch: Branch, validator: Feature) -> Assignment:
    """Only what is new is reviewed. The last user-testing round gets every assertion."""
    stages = milestones(mission)
    stage = next((s for s in stages if s.name == validator.milestone), stages[-1])
    earlier = [v.id for v in stage.validators.get(validator.kind, []) if v.id != validator.id]
    seen = {
        s for name in earlier if name in mission.verdicts for s in mission.verdicts[name].reviewed
    }
    new = [subject for subject in subjects(stages, branch)[stage.name] if subject not in seen]
    if validator.kind == "scrutiny":
        return Assignment(branch.tip, branch.tree, new, [])
    testers = [f.id for f in mission.features.values() if f.kind == "user-testing"]
    final = all(s.built for s in stages) and testers[-1] == validator.id
    ready = judgeable(mission)
    own = {name for feature in stage.builders for name in feature.fulfills}
    own.update(i.assertion for i in mission.items.values() if i.assertion and i.feature in earlier)
    asked = [a for a in mission.head.assertions if not a.run and a.id in ready]
    if not final:
        asked = [a for a in asked if a.id in own]
    return Assignment(branch.tip, branch.tree, new, asked)
