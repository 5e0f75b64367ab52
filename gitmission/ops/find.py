"""From the names that users type to missions, features and items."""

from gitmission.errors import BadInput
from gitmission.git.record import Summary
from gitmission.model.document import nearest
from gitmission.model.mission import Mission
from gitmission.model.names import short_id
from gitmission.model.record import Feature
from gitmission.model.text import listing
from gitmission.ops import upkeep
from gitmission.ops.project import Project

_LIST = "See them all with: git mission list"


def summaries(project: Project) -> list[Summary]:
    """Every mission, once the record has caught up with what git shows."""
    upkeep.catch_up(project)
    return project.record.summaries()


def unmerged(every: list[Summary]) -> list[Summary]:
    return [summary for summary in every if summary["state"] != "merged"]


def _in_play(project: Project) -> list[str]:
    """The missions that a command without a name may mean."""
    every = summaries(project)
    if not every:
        raise BadInput(
            "There is no mission yet.",
            "Make one with `git mission plan GOAL` or `git mission create PLAN`, "
            "or fetch your team's with `git mission sync`.",
        )
    return meant(every)


def meant(every: list[Summary]) -> list[str]:
    """The unmerged missions, and failing those the last one."""
    open_ = [s for s in unmerged(every) if s["state"] not in ("cancelled", "damaged")]
    return [summary["id"] for summary in open_ or unmerged(every) or every[-1:]]


def _match(name: str, known: list[str]) -> str | None:
    """Ids differ in more than letter case, so any case will do."""
    return name if name in known else next((k for k in known if k.lower() == name.lower()), None)


def mission_id(project: Project, name: str | None) -> str:
    if name is None:
        candidates = _in_play(project)
        if len(candidates) > 1:
            raise BadInput(
                f"Several missions are unmerged: {listing(candidates)}.",
                f"Name one, as in: git mission status {candidates[0]}",
            )
        return candidates[0]
    known = [summary["id"] for summary in summaries(project)]
    if found := _match(name, known) or _match(name.removeprefix("mission/"), known):
        return found
    raise BadInput(f"There is no mission {name!r}{nearest(name, known)}.", _LIST)


def mission(project: Project, name: str | None) -> Mission:
    return project.record.load(mission_id(project, name))


def feature(project: Project, name: str) -> tuple[Mission, Feature]:
    """`name` is `feature` or `mission/feature`."""
    owner, found = _part(project, name, "feature")
    return owner, owner.features[found]


def target(project: Project, name: str) -> tuple[Mission, Feature | None]:
    """A name that could be either means the mission; `mission/feature` always means the feature."""
    known = project.record.folders(project.record.tip())
    if name in known:
        return mission(project, name), None
    if "/" not in name and (close := nearest(name, known)):
        try:
            return feature(project, name)
        except BadInput as error:
            raise BadInput(f"There is no mission {name!r}{close}. {error.message}", _LIST) from None
    return feature(project, name)


def items(project: Project, names: list[str]) -> dict[str, list[str]]:
    """Each name is `item` or `mission/item`. Returns the items' ids by mission."""
    grouped: dict[str, list[str]] = {}
    for name in names:
        owner, found = _part(project, name, "item")
        if found not in grouped.setdefault(owner.id, []):
            grouped[owner.id].append(found)
    return grouped


def _part(project: Project, name: str, noun: str) -> tuple[Mission, str]:
    within, _, own = name.rpartition("/")
    owners = [mission_id(project, within)] if within else _in_play(project)
    missions = [project.record.load(owner) for owner in owners]
    known = {m.id: list(m.features if noun == "feature" else m.items) for m in missions}
    hits = [(m, found) for m in missions if (found := _match(own, known[m.id]))]
    if not hits and noun == "feature":
        every = ((m, f) for m in missions for f in m.features.values())
        hits = [(m, f.id) for m, f in every if short_id(f.id, f.kind) == own]
    if len(hits) == 1:
        return hits[0]
    if hits:
        choices = [f"{m.id}/{found}" for m, found in hits]
        raise BadInput(f"Several {noun}s are called {own}.", f"Say {' or '.join(choices)}.")
    close = nearest(own, (n for names in known.values() for n in names))
    command = "status" if noun == "feature" else "items"
    others = not within and len(summaries(project)) > len(owners)
    elsewhere = f"For one of another mission, say MISSION/{own}.\n" if others and not close else ""
    raise BadInput(
        f"There is no {noun} {own!r} in {listing(owners)}{close}.",
        f"{elsewhere}See them with: git mission {command} {owners[0]}",
    )
