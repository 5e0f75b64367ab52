"""Which assertions can be judged, and what is known of each."""

from gitmission.model.mission import Mission
from gitmission.model.plan import Assertion
from gitmission.model.record import Judgement
from gitmission.rules.draft import digest


def wording(assertion: Assertion) -> str:
    return digest(assertion.text, assertion.run)[:12]


def judgeable(mission: Mission) -> dict[str, str]:
    """Assertions whose features have all landed, each with the milestone of its last one."""
    landed: dict[str, str] = {}
    awaited: set[str] = set()
    for feature in mission.features.values():
        if feature.fulfills and feature.status == "done":
            landed.update(dict.fromkeys(feature.fulfills, feature.milestone))
        elif feature.fulfills and feature.status != "cancelled":
            awaited.update(feature.fulfills)
    return {name: milestone for name, milestone in landed.items() if name not in awaited}


def judgements(mission: Mission, tree: str) -> dict[str, Judgement]:
    """The judgement that counts for each assertion: the last one on `tree`, else the last one."""
    ready = judgeable(mission)
    asked = {a.id: a for a in mission.head.assertions if a.id in ready}
    given = [(False, v.assertions) for v in mission.verdicts.values()]
    valid = [
        (name, judgement)
        for measured, judged in [*given, (True, mission.measured.assertions)]
        for name, judgement in judged.items()
        if name in asked
        and measured == bool(asked[name].run)
        and judgement.asked == wording(asked[name])
    ]
    return dict(sorted(valid, key=lambda pair: (pair[1].tree == tree, pair[1].at)))
