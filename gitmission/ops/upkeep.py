"""What any command does in passing, so that the record agrees with git."""

import contextlib
from collections.abc import Iterator

from gitmission.errors import MissionError
from gitmission.git import arrival, commits, history
from gitmission.git import branch as branches
from gitmission.git.record import Record, Summary
from gitmission.git.remote import Remote
from gitmission.local import cache, marks, runs
from gitmission.model.mission import Branch, Mission
from gitmission.model.names import mission_branch, mission_ref, now
from gitmission.model.record import Merge
from gitmission.ops.caller import is_mission_agent
from gitmission.ops.project import Project
from gitmission.rules import base_moves, merging


def catch_up(project: Project) -> None:
    """Record the missions that were merged with plain git. What cannot be done now, waits."""
    slipped = marks.slipped(project.repo.local)
    with contextlib.suppress(MissionError, OSError):
        _take_in_fetched_merges(project)
    for summary in project.record.summaries():
        with contextlib.suppress(MissionError, OSError):
            if summary["done"] and summary["state"] not in ("merged", "cancelled", "damaged"):
                _look_at(project, summary)
            elif summary["state"] == "merged" and summary["id"] in slipped:
                _look_again(project, _judge_again(project, project.record.load(summary["id"])))


def _take_in_fetched_merges(project: Project) -> None:
    """A plain pull can bring a mission that another clone finished. Ours is then no record to
    judge that merge by, or to go on from, and the pull has fetched the one that is."""
    repo, record = project.repo, project.record
    copies = repo.refs(f"refs/remotes/*/{repo.record_branch}")
    if not (own := record.tip()) or all(ref.commit == own for ref in copies.values()):
        return
    remote = Remote(repo)
    theirs = repo.ref_tip(remote.tracking(repo.record_branch))
    if not theirs or repo.is_ancestor(theirs, own) or is_mission_agent(repo):
        return
    there, slipped = record.folders(theirs), marks.slipped(repo.local)
    unsettled = {
        s["id"] for s in record.summaries() if s["state"] != "merged" or s["id"] in slipped
    }
    changed = [name for name, tree in record.folders(own).items() if there.get(name, tree) != tree]
    missions = (Record(repo).load(name, theirs) for name in changed if name in unsettled)
    if any(mission.head.merge or _plain_merge(project, mission) for mission in missions):
        from gitmission.ops import sync

        sync.take_in_fetched(project, remote)


def _look_at(project: Project, summary: Summary) -> None:
    repo, name = project.repo, summary["id"]
    refs = repo.refs(mission_ref(name), *branches.base_refs(summary["base"]))
    seen = repr([summary["done"], *((ref, tip) for ref, (tip, _) in refs.items())]).encode()
    if cache.read(repo.local, f"unmerged-{name}") == seen or runs.lock(repo.local, name).held():
        return
    if merge := _plain_merge(project, project.record.load(name)):
        if merge.unapproved:
            marks.slipped(repo.local).add([name])
        _record(project, name, merge)
    else:
        cache.write(repo.local, f"unmerged-{name}", seen)


def _judge_again(project: Project, mission: Mission) -> Mission:
    """What looked like a slip may have been a sound merge, judged by a record that was behind."""
    before = merging.undone(mission)
    if before and history.last_joined(project.repo, project.repo.record_ref, mission.id):
        merge = _plain_merge(project, mission.after(before.documents))
        if merge and not merge.unapproved:
            return _record(project, mission.id, merge)
    return mission


def _record(project: Project, name: str, merge: Merge) -> Mission:
    return project.unguarded_writer.update(
        name, lambda m: merging.merged(m, merge, "with plain git")
    )


def _look_again(project: Project, mission: Mission) -> None:
    """Only the clone that saw the slip can tell that it was undone. Others never had it."""
    repo, head = project.repo, mission.head
    if not (head.merge and head.merge.unapproved):
        return
    tip = branches.last_known_tip(repo, mission)
    bases = branches.base_tips(repo, head)
    kept = any(repo.is_ancestor(head.merge.commit, base) for base in bases)
    if tip and bases and not kept and not any(arrival.find(repo, head, tip, b) for b in bases):
        project.unguarded_writer.update(head.id, merging.undone)


def _plain_merge(project: Project, mission: Mission) -> Merge | None:
    repo, head = project.repo, mission.head
    bases = [tip for tip in dict.fromkeys(branches.base_tips(repo, head)) if tip != head.start]
    if not bases or not any(feature.commits for feature in mission.features.values()):
        return None
    for found, branch in _arrivals(project, mission, bases):
        if branch and not branch.lost:  # one that was reset to the base has merged nothing
            seen = project.signature()
            return merging.by_others(mission, branch, found.commit, found.committer, seen)
    return None


def _arrivals(
    project: Project, mission: Mission, bases: list[str]
) -> Iterator[tuple[arrival.Arrival, Branch | None]]:
    repo = project.repo
    if recorded := branches.unfetched(repo, mission):
        for found in filter(None, (arrival.by_trailers(repo, mission, base) for base in bases)):
            yield found, recorded
    for tip in branches.known_tips(repo, mission):
        for found in filter(None, (arrival.find(repo, mission.head, tip, base) for base in bases)):
            yield found, branches.read(repo, mission, tip, found.before)


def drop_past_clashes(project: Project, mission: Mission) -> Mission:
    """A fix would merge in a commit of the base that a person has since dealt with."""
    awaited = base_moves.awaited_merges(mission)
    past = [name for name, commit in awaited.items() if _is_past(project, mission, commit)]
    if not past:
        return mission
    return project.writer.update(mission.id, lambda m: base_moves.lapsed(m, past, now()))


def _is_past(project: Project, mission: Mission, clash: str) -> bool:
    repo = project.repo
    tip, base = repo.branch_tip(mission_branch(mission.id)), repo.branch_tip(mission.head.base)
    if not (tip and base and repo.commit_of(clash)):
        return False
    if repo.is_ancestor(clash, tip):  # merged by hand
        return True
    if clash != base and repo.is_ancestor(clash, base):  # a later commit may have mended it
        return not commits.merge(repo, tip, base).conflicts
    return not any(repo.is_ancestor(clash, one) for one in branches.base_tips(repo, mission.head))
