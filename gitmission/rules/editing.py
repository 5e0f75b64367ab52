"""What a changed plan does to a mission. A changed requirement is never left counted as met."""

from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

from gitmission.errors import BadInput, Refused
from gitmission.model.mission import Event, Mission
from gitmission.model.plan import Assertion, FeatureSpec, Plan
from gitmission.model.record import Feature, Head, Signature
from gitmission.model.settings import Settings
from gitmission.model.text import listing, one_line
from gitmission.rules import plan as plans
from gitmission.rules.draft import Draft
from gitmission.rules.steering import reopened

_SPEC = [name for name in FeatureSpec.model_fields if name != "id"]


def plan_of(mission: Mission) -> Plan:
    """The plan as it stands, without the features that the mission added itself."""
    head = mission.head
    specs = [
        {name: getattr(f, name) for name in ["id", *_SPEC]} for f in _planned(mission).values()
    ]
    return Plan(
        id=head.id,
        title=head.title,
        goal=head.goal,
        base=head.base,
        checks=head.checks,
        validators=head.validators,
        features=[FeatureSpec(**spec) for spec in specs],
        assertions=head.assertions,
    )


def _planned(mission: Mission) -> dict[str, Feature]:
    return {n: f for n, f in mission.features.items() if f.kind == "work" and not f.removed}


def edit(
    mission: Mission, plan: Plan, settings: Settings, by: Signature, renamed: bool = False
) -> tuple[Event | None, list[str]]:
    """The event, and a line for each thing that it changes.

    `renamed` says that the mission's base is gone, and that the plan's is there.
    """
    draft = reopened(mission, by.at)
    head = _head(mission, plan, settings, by.agent)
    if renamed and not by.agent:
        head = head.but(base=plan.base)
    _require_possible(mission, plan, head.base)
    if by.agent and not (mission.head.state == "planned" and mission.head.created.agent):
        _require_nothing_dropped(mission, plan)
    features, gone = _features(mission, plan, head, by)
    if not (changes := list(_changes(mission, head, features))):
        return None, []
    draft.put(head.but(state=draft.mission.head.state))
    draft.put(*(f for f in features if f != mission.features.get(f.id)))
    _close_what_lapsed(draft, mission.head, by)
    what = f"edit by {by.author}" if by.agent else "edit"
    event = draft.event(f"{what}: {'; '.join(changes[:10])}")
    event.files = {feature.path: None for feature in gone}
    return event, changes


def _head(mission: Mission, plan: Plan, settings: Settings, by_agent: bool) -> Head:
    head = mission.head
    checks, validators = plans.frozen(plan, settings, by_agent)
    if by_agent:
        checks = list(dict.fromkeys(head.checks + checks))
        validators = sorted({*head.validators, *validators})
    fields = {"title": plan.title, "goal": plan.goal, "assertions": plan.assertions}
    return head.but(checks=checks, validators=validators, **fields)


def _require_possible(mission: Mission, plan: Plan, base: str) -> None:
    for key, asked, fixed in ("id", plan.id, mission.id), ("base", plan.base, base):
        if asked not in (None, fixed):
            raise BadInput(
                f"The plan has the {key} {asked}, and the mission's is {fixed}, which is fixed.",
                f"Leave '{key}:' out, or start another mission with: git mission create PLAN",
            )
    known = {name.casefold(): feature for name, feature in mission.features.items()}
    for spec in plan.features:
        other = known.get(spec.id.casefold())
        if other and (other.id != spec.id or other.kind != "work"):
            raise BadInput(f"The mission has {other.id} already.", f"Give {spec.id} another id.")
    kept = {spec.id for spec in plan.features}
    for name, feature in _planned(mission).items():
        if name not in kept and feature.holds_commits:
            raise Refused(
                f"{name} has landed, and its work would stay without it.",
                f"Undo it first with: git mission revert {mission.id}/{name}",
            )


def _require_nothing_dropped(mission: Mission, plan: Plan) -> None:
    """An agent may add to what a mission must meet. Only a person may take from it."""

    def refuse(what: str) -> NoReturn:
        raise Refused(
            f"Only a person can {what}.", f"Ask the user to run: git mission edit {mission.id}"
        )

    asserted = {assertion.id: assertion for assertion in plan.assertions}
    for assertion in mission.head.assertions:
        if asserted.get(assertion.id) != assertion:
            refuse(f"change or remove the assertion {assertion.id}")
    specs = {spec.id: spec for spec in plan.features}
    for name, feature in _planned(mission).items():
        if (spec := specs.get(name)) is None:
            refuse(f"remove the feature {name}")
        if set(feature.verify) - set(spec.verify) or set(feature.fulfills) - set(spec.fulfills):
            refuse(f"take from what {name} must verify or fulfil")
        if spec.description != feature.description and feature.status == "failed":
            refuse(f"reword {name}, which has failed")


def _features(
    mission: Mission, plan: Plan, head: Head, by: Signature
) -> tuple[list[Feature], list[Feature]]:
    """All the features after the edit, in order, and those of which no trace need stay."""
    old = plans.commands(
        mission.head.checks, list(_planned(mission).values()), mission.head.assertions
    )
    dropped = set(old) - set(plans.commands(head.checks, plan.features, head.assertions))
    others = dict(mission.features)
    features = [_revised(others.pop(spec.id, None), spec) for spec in plan.features]
    gone = []
    for feature in others.values():
        if feature.kind == "work" and not feature.removed:
            if mission.head.state == "planned" and not (feature.attempts or feature.taken_by):
                gone.append(feature)
                continue
            feature = _cancelled(feature, by).but(removed=True, needs=[], fulfills=[])
        elif feature.kind == "fix" and feature.status != "done":
            feature = feature.but(verify=[c for c in feature.verify if c not in dropped])
        elif not feature.builds and feature.kind not in head.validators:
            feature = feature if feature.status == "done" else _cancelled(feature, by)
        features.append(feature)
    return [
        f.but(position=n, also_verify=[c for c in f.also_verify if c not in dropped])
        for n, f in enumerate(features)
    ], gone


def _cancelled(feature: Feature, by: Signature) -> Feature:
    why = feature.cancellation or by.but(reason="removed from the plan")
    return feature.but(status="cancelled", cancellation=why, contested=[], taken_by=None)


def _revised(old: Feature | None, spec: FeatureSpec) -> Feature:
    if old is None:
        return Feature(**dict(spec), position=0)
    new = old.but(**dict(spec))
    if old.removed:
        return new.but(status="pending", removed=False, cancellation=None, forgiven=old.charged)
    if old.status == "done":
        if spec.description == old.description and set(spec.verify) <= set(old.verify):
            return new
        note = f"This changed after it had landed. What landed was built for: {old.description}"
        new = new.but(notes=[*old.notes, note])
    elif old.status == "cancelled" or all(
        getattr(old, name) == getattr(spec, name) for name in ("description", "verify", "agent")
    ):
        return new
    return new.but(status="pending", forgiven=old.charged)


def _close_what_lapsed(draft: Draft, before: Head, by: Signature) -> None:
    """A finding against a check or a wording that is gone could never be fixed."""
    head = draft.mission.head
    lapsed = {a.id for a in set(before.assertions) - set(head.assertions)}
    for item in draft.mission.open_items():
        if item.assertion in lapsed or (item.kind == "check" and item.command not in head.checks):
            why = by.but(reason="an edit of the plan changed or removed what it was about")
            draft.close_item(item.but(status="dismissed", dismissal=why))


def _changes(mission: Mission, head: Head, features: list[Feature]) -> Iterator[str]:
    before = mission.head
    yield from (f"change the {key}" for key in _differing(before, head, ["title", "goal", "base"]))
    for noun in "check", "validator":
        was, now = getattr(before, f"{noun}s"), getattr(head, f"{noun}s")
        yield from (f"add the {noun} `{one_line(one)}`" for one in now if one not in was)
        yield from (f"remove the {noun} `{one_line(one)}`" for one in was if one not in now)
    old = _planned(mission)
    new = {f.id: f for f in features if f.kind == "work" and not f.removed}
    yield from _added_and_removed("feature", old, new)
    for name in (name for name in new if name in old):
        if keys := _differing(old[name], new[name], _SPEC):
            again = {"done": ": it is built again", "failed": ": it is tried again"}
            effect = again.get(old[name].status, "") if new[name].status == "pending" else ""
            yield f"change the {listing(keys)} of {name}{effect}"
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield "change the order of the features"
    asked: dict[str, Assertion] = {a.id: a for a in before.assertions}
    yield from _added_and_removed("assertion", asked, {a.id: a for a in head.assertions})
    for assertion in head.assertions:
        if asked.get(assertion.id, assertion) != assertion:
            yield f"change the assertion {assertion.id}: it is judged afresh"


def _differing(old: object, new: object, keys: list[str]) -> list[str]:
    return [key for key in keys if getattr(old, key) != getattr(new, key)]


def _added_and_removed(noun: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    yield from (f"add the {noun} {name}" for name in new if name not in old)
    yield from (f"remove the {noun} {name}" for name in old if name not in new)
