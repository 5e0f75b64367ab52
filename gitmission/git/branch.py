"""The facts about `mission/<id>` that the gate judges."""

from gitmission.git import commits
from gitmission.git.repo import Repo
from gitmission.model.mission import Branch, Mission
from gitmission.model.names import mission_branch
from gitmission.model.record import Head

_TRAILER = "%x01%(trailers:key=Mission-{},valueonly,separator=%x20)"
_FORMAT = "%H%x01%T%x01%P" + _TRAILER.format("Feature") + _TRAILER.format("Revert")


def base_refs(base: str) -> list[str]:
    """Patterns for the base here and on every remote."""
    return [f"refs/heads/{base}", f"refs/remotes/*/{base}"]


def base_tips(repo: Repo, head: Head) -> list[str]:
    """The base's own tip comes first."""
    found = repo.refs(*base_refs(head.base))
    return [ref.commit for name, ref in found.items() if name.endswith(f"/{head.base}")]


def last_known_tip(repo: Repo, mission: Mission) -> str | None:
    """The tip of the mission's branch, else of a remote's copy, else the one on the record."""
    name = mission_branch(mission.id)
    copies = [ref.commit for ref in repo.refs(*base_refs(name)).values()]
    if copies:
        return copies[0]
    return repo.commit_of(mission.tip.commit) if mission.tip else None


def known_tips(repo: Repo, mission: Mission) -> list[str]:
    """The last known tip, after any that another clone has since taken further."""
    if not (own := last_known_tip(repo, mission)):
        return []
    others = [ref.commit for ref in repo.refs(*base_refs(mission_branch(mission.id))).values()]
    if mission.tip and repo.commit_of(mission.tip.commit):
        others.append(mission.tip.commit)
    further = [tip for tip in others if tip != own and repo.is_ancestor(own, tip)]
    return [*(commits.independent(repo, *further) if further else []), own]


def unfetched(repo: Repo, mission: Mission) -> Branch | None:
    """The branch as the record tells of it, where its last commits never reached this clone."""
    if not mission.tip or repo.commit_of(mission.tip.commit):
        return None
    own: dict[str, str | None] = {c: f.id for f in mission.features.values() for c in f.commits}
    return Branch(mission.tip.commit, mission.tip.tree, own)


def read(
    repo: Repo, mission: Mission, tip: str | None = None, bases: list[str] | None = None
) -> Branch | None:
    """`tip` and `bases` stand in for the mission's branch and its base, to judge any revision."""
    tip = tip or repo.branch_tip(mission_branch(mission.id))
    if tip is None:
        return None
    bases = base_tips(repo, mission.head) if bases is None else bases
    span = [tip, "--not", *(bases or [mission.head.start]), "--"]
    log = repo.ask("log", "-z", "--topo-order", "--reverse", f"--format={_FORMAT}", *span)
    rows = [entry.split("\x01") for entry in log.fields]
    own = {commit: feature.strip() or None for commit, _, _, feature, _ in rows}
    for commit, _, parents, feature, _ in rows:
        if not feature and _is_plain_merge(repo, commit, parents.split()):
            del own[commit]
    tree = rows[-1][1] if rows else commits.tree_of(repo, tip)
    leaks = _leaks(repo, mission, own, bases[0] if bases else mission.head.start)
    undone = {feature.id for feature in mission.features.values() if feature.undone}
    reverts = frozenset(commit for commit, *_, feature in rows if feature.strip() in undone)
    lost = _lost(repo, mission, tip, own)
    behind = bool(lost and unfetched(repo, mission))
    return Branch(tip, tree, own, lost, leaks, reverts, behind)


def _leaks(repo: Repo, mission: Mission, own: dict[str, str | None], base: str) -> tuple[str, ...]:
    """What we landed was cleared of secrets before it was checked."""
    landed = {commit for feature in mission.features.values() for commit in feature.commits}
    others = [commit for commit in own if commit not in landed]
    if not others:
        return ()
    from gitmission.git.leaks import Scanner  # it loads the settings, which few reads need

    return tuple(Scanner(repo, base).in_commits(others))


def _is_plain_merge(repo: Repo, commit: str, parents: list[str]) -> bool:
    """It holds nothing that its parents do not, so there is nothing in it to review."""
    if len(parents) != 2:
        return False
    merged = repo.run("merge-tree", "--write-tree", *parents, ok=None)
    return merged.status == 0 and merged.text == commits.tree_of(repo, commit)


def _lost(repo: Repo, mission: Mission, tip: str, own: dict[str, str | None]) -> frozenset[str]:
    named = set(own.values())
    unseen = {
        feature.commits[-1]: feature.id
        for feature in mission.features.values()
        if feature.status == "done" and feature.commits and feature.commits[-1] not in own
    }
    # A rebase keeps the trailer. A reset keeps none, or only that of an earlier landing.
    earlier = {f.id for f in mission.features.values() if any(c in own for c in f.commits[:-1])}
    return frozenset(
        name
        for commit, name in unseen.items()
        if (name not in named or name in earlier) and not repo.is_ancestor(commit, tip)
    )
