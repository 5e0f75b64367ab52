"""`merge`: bring a mission's work to its base. The base moves first, then the record."""

from gitmission.errors import BadInput, Refused
from gitmission.git import branch as branches
from gitmission.git import checkout, commits, submodules
from gitmission.local import runs
from gitmission.model.mission import Branch, Mission
from gitmission.model.names import mission_branch, now
from gitmission.model.record import Merge, Ran
from gitmission.model.status import Status
from gitmission.model.text import listing, one_line
from gitmission.ops import checking, find, guard, trust, upkeep
from gitmission.ops.gate import refusal
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import base_moves, merging, steering
from gitmission.rules.attempts import failure_of
from gitmission.rules.gate import blockers

TRIES = 3


def merge(
    project: Project,
    mission: str | None = None,
    force: str | None = None,
    already: str | None = None,
    approve: trust.Approve | None = None,
) -> Status:
    """`force` is the reason for going past blockers. `already` names the commit of the base that
    holds the work, where it was merged in a way that left no trace."""
    if force is not None and not force.strip():
        raise BadInput("--force needs a reason.", "Give one with --reason TEXT.")
    if project.agent and (force or already):
        raise Refused(
            "Only a person can force a merge, or vouch for one.",
            "Ask the user to run: git mission merge",
        )
    writer = project.writer
    found = find.mission(project, mission)
    project.require_writable()
    by = project.signature((force or "").strip())
    if earlier := found.head.merge:
        commit, past = earlier.commit, earlier.forced_past
    elif already:
        commit, past = _vouched(project, found, already, bool(force))
    else:
        commit, past = _bring(project, found.id, bool(force), approve)
    if force or not earlier:
        done = Merge(commit=commit, by=by, forced_past=past)
        writer.update(found.id, lambda m: merging.merged(m, done))
    return status(project, found.id)


def _passable(project: Project, mission: Mission, branch: Branch | None, forced: bool) -> list[str]:
    """The blockers that a forced merge goes past. Refuses any other merge while there are some."""
    steering.require_unfinished(mission)
    standing = blockers(mission, branch)
    if standing and not forced:
        raise refusal(project, mission.id, "may not be merged yet", standing)
    if standing and runs.lock(project.repo.local, mission.id).held():
        raise Refused(
            f"{mission.id} is running.", f"Stop it first: git mission pause {mission.id} --now"
        )
    return [blocker.message for blocker in standing]


def _vouched(
    project: Project, mission: Mission, revision: str, forced: bool
) -> tuple[str, list[str]]:
    repo, base = project.repo, mission.head.base
    commit = repo.commit_of(revision)
    on_base = commit and any(
        repo.is_ancestor(commit, t) for t in branches.base_tips(repo, mission.head)
    )
    if not commit or not on_base or repo.is_ancestor(commit, mission.head.start):
        raise BadInput(
            f"{revision} is not a commit that {base} has gained since the mission began.",
            f"Pull {base}, and find the commit with: git log {mission.head.start[:8]}..{base}",
        )
    tip = next(iter(branches.known_tips(repo, mission)), None)
    branch = branches.unfetched(repo, mission) or branches.read(repo, mission, tip)
    return commit, _passable(project, mission, branch, forced)


def _bring(
    project: Project, name: str, forced: bool, approve: trust.Approve | None
) -> tuple[str, list[str]]:
    """Checks take time, so all that they rested on is read again before the base moves."""
    repo = project.repo
    checked: dict[str, list[Ran]] = {}
    for _ in range(TRIES + 1):
        mission = upkeep.drop_past_clashes(project, project.writer.load(name))
        base = mission.head.base
        branch = branches.read(repo, mission)
        past = _passable(project, mission, branch, forced)
        old = repo.branch_tip(base)
        if old is None or branch is None:
            gone = mission_branch(name) if old else base
            other = "" if old else f"\nIf it was renamed, change `base`: git mission edit {name}"
            raise Refused(
                f"The branch {gone} is missing.", f"Make it again: git branch {gone} REV{other}"
            )
        if repo.is_ancestor(branch.tip, old):
            return old, past
        checkout.require_idle(repo, base)
        new, tree = _merged(project, mission, branch, old)
        if not forced:
            _require_no_stowaway(project, mission, old, new)
        if tree != branch.tree and mission.head.checks and tree not in checked:
            trust.require_approved(project, mission, approve, "merge")
            checked[tree] = checking.run_on(
                project, project.settings, name, new, mission.head.checks
            )
            continue
        failed = [ran for ran in checked.get(tree, []) if not ran.passed]
        if failed and not forced:
            raise _broken(project, mission, old, failed[0])
        checkout.advance(repo, base, old, new, f"git mission merge {name}")
        if moved := submodules.moved(repo, old, new):
            update = "git submodule update --init --recursive"
            project.note(f"{base} has new commits of {listing(moved)}. Check them out: {update}")
        return new, past + [f"merged with {base}, {failure_of(ran)}" for ran in failed]
    raise Refused(
        f"{base} moved each time that the checks ran, so nothing was merged.",
        f"When it is quieter, run: git mission merge {name}",
    )


def _require_no_stowaway(project: Project, mission: Mission, old: str, new: str) -> None:
    """Another mission's work that was merged into this one has its own gate to pass."""
    base = mission.head.base
    others = [
        summary["id"]
        for summary in find.unmerged(project.record.summaries())
        if summary["base"] == base and summary["id"] != mission.id
        if summary["state"] != "cancelled"
    ]
    if others:
        guard.require_allowed(project, guard.Update("merge", base, new, old), others)


def _merged(project: Project, mission: Mission, branch: Branch, base: str) -> tuple[str, str]:
    """The commit that the base is to move to, and its tree."""
    repo, head = project.repo, mission.head
    if repo.config.get("merge.ff") != "false" and repo.is_ancestor(base, branch.tip):
        return branch.tip, branch.tree
    tree, conflicts = commits.merge(repo, base, branch.tip)
    if conflicts:
        project.writer.update(head.id, lambda m: base_moves.conflict(m, base, conflicts, now()))
        raise Refused(
            f"{head.id} conflicts with {head.base} in {listing(conflicts)}. Nothing was merged.",
            f"Have an agent resolve it: {status(project, head.id)['next']}",
        )
    message = f"Merge mission {head.id}: {one_line(head.title, 60)}\n"
    return commits.commit(repo, tree, [base, branch.tip], message, shared=True), tree


def _broken(project: Project, mission: Mission, base: str, ran: Ran) -> Refused:
    name = mission.id
    after = project.writer.update(name, lambda m: base_moves.breakage(m, base, ran, now()))
    mend = f"Have an agent fix it: git mission run {name}"
    force = f"To merge anyway: git mission merge {name} --force --reason TEXT"
    return Refused(
        f"Merged with {mission.head.base}, {failure_of(ran)}. Nothing was merged.\n"
        + project.writer.mask.secrets(ran.output),
        mend if after.open_items() else force,
    )
