"""The gate on a server: judge a push by the record that comes with it, or is there already."""

from gitmission.errors import Refused
from gitmission.git import arrival, work
from gitmission.git import branch as branches
from gitmission.git.record import Record, Summary
from gitmission.git.repo import Repo
from gitmission.model.mission import Mission
from gitmission.model.names import mission_branch
from gitmission.ops.guard import Update, require_open
from gitmission.ops.project import Project
from gitmission.rules.merging import entry_blockers


def require_acceptable(project: Project, lines: list[list[str]]) -> None:
    """Each line is `old new ref`, as the pre-receive hook reads them."""
    repo = project.repo
    heads = [line for line in lines if line[2].startswith("refs/heads/")]
    updates = (Update.of("pre-receive", ref, new, old) for old, new, ref in heads)
    pushed = {update.branch: update for update in updates}
    record = _record(repo, pushed.get(repo.record_branch))
    every = record.summaries()
    guarded = {repo.current_branch(), *(summary["base"] for summary in every)}
    for update in pushed.values():
        if update.new and update.branch in guarded:
            _judge(project, record, every, update, pushed)


def _record(repo: Repo, update: Update | None) -> Record:
    if update and update.old and not (update.new and repo.is_ancestor(update.old, update.new)):
        raise Refused(
            f"{update.branch} is the record of the missions, and only ever grows.",
            "Share it with: git mission sync",
        )
    return Record(repo, update.new if update else None)


def _judge(
    project: Project,
    record: Record,
    every: list[Summary],
    update: Update,
    pushed: dict[str, Update],
) -> None:
    repo = project.repo
    states = {summary["id"]: summary["state"] for summary in every}
    known = [update.old] if update.old else []
    unmerged = [name for name, state in states.items() if state not in ("merged", "damaged")]
    theirs = arrival.all_foundations(repo, [record.load(name) for name in unmerged])
    assert update.new
    found = work.find(repo, [update.new], known, unmerged, theirs)
    for name in dict.fromkeys(f.mission for f in found):
        if name not in states:
            raise Refused(
                f"{update.branch} would gain work of the mission {name}, whose record is not here.",
                "Push the record first, with: git mission sync",
            )
        mission = record.load(name)
        tip = _tip(repo, mission, pushed.get(mission_branch(name)))
        bases = [*known, *arrival.starts(repo, mission.head, tip)] if tip else []
        branch = branches.read(repo, mission, tip, bases) if tip else None
        standing = entry_blockers(mission, branch)
        if standing or not mission.head.merge:
            brought = [f for f in found if f.mission == name]
            try:
                require_open(project, update.branch, brought, standing, tip or "")
            except Refused as error:
                if repo.record_branch not in pushed:
                    error.hint += "\nIf your record is further on, share it first: git mission sync"
                raise


def _tip(repo: Repo, mission: Mission, pushed: Update | None) -> str | None:
    """The server's copy of the branch may be behind the record."""
    tip = (pushed and pushed.new) or repo.branch_tip(mission_branch(mission.id))
    recorded = mission.tip and repo.commit_of(mission.tip.commit)
    return recorded if recorded and not (tip and repo.is_ancestor(recorded, tip)) else tip
