"""What the hooks ask: may this branch move there? They only read.

Most moves are ordinary commits, so nothing heavy is imported until a mission's work turns up.
"""

import os
import re
from typing import NamedTuple, Self

from gitmission.errors import MissionError, Refused
from gitmission.git import history, work
from gitmission.git.repo import Repo
from gitmission.git.work import Found
from gitmission.model.names import mission_ref
from gitmission.model.status import BlockerRow
from gitmission.model.text import below
from gitmission.ops.caller import is_mission_agent
from gitmission.ops.project import Project


class Update(NamedTuple):
    route: str
    """The hook's name, or `merge` for a merge that has not touched anything yet."""
    branch: str
    new: str | None
    old: str | None

    @classmethod
    def of(cls, route: str, ref: str, new: str, old: str) -> Self:
        """From what git tells a hook, where an id of zeros means none."""
        ends = (end.removeprefix("ref:") if end.strip("0") else None for end in (new, old))
        return cls(route, ref.removeprefix("refs/heads/"), *ends)


def require_allowed(project: Project, update: Update, missions: list[str]) -> None:
    """`missions` are the unmerged ones that have this branch as their base or their own."""
    repo = project.repo
    if update.new is None and not _deletion_guarded(repo, update):
        return
    try:
        if is_mission_agent(repo):
            raise Refused(
                f"a mission's agent may not move {update.branch}.",
                "Leave your work on the branch of your own worktree: git mission lands it.",
            )
        if update.branch == repo.record_branch:
            _guard_record(repo, update)
        elif update.new and not update.branch.startswith("mission/"):
            _guard_base(project, update, update.new, missions)
    except Refused as error:
        if update.new and update.route in ("reference-transaction", "pre-merge-commit"):
            error.hint += _restoring(repo, update, update.new, missions)
        raise


def _deletion_guarded(repo: Repo, update: Update) -> bool:
    """Whether a deletion may be refused. Inside `branch -M` that would lose the other branch."""
    ours = update.branch == repo.record_branch or update.branch.startswith("mission/")
    renaming = (repo.common / "logs/refs/.tmp-renamed-log").exists()
    return ours and update.old is not None and not renaming


def _restoring(repo: Repo, update: Update, refused: str, missions: list[str]) -> str:
    from gitmission.git.checkout import restore_command

    repeats = any(f.source for f in work.find(repo, [refused], [f"{refused}~"], missions))
    merging = update.route == "pre-merge-commit"
    command = (
        "git merge --abort" if merging else restore_command(repo, update.branch, refused, repeats)
    )
    return f"\nPut your checkout back with: {command}" if command else ""


def _accepted(repo: Repo, branch: str) -> list[str]:
    """What remotes hold of this branch, by their tracking refs and by the last fetch."""
    tips = [ref.commit for ref in repo.refs(f"refs/remotes/*/{branch}").values()]
    if (fetched := repo.git_dir / "FETCH_HEAD").is_file():
        line = rf"^(\w+)\t[\w-]*\tbranch '{re.escape(branch)}' of (?!\.$)"
        tips += re.findall(line, os.fsdecode(fetched.read_bytes()), re.MULTILINE)
    return tips


def _guard_record(repo: Repo, update: Update) -> None:
    """It may be made, pushed, and brought up to what a remote holds."""
    if not repo.reader.ids(f"{repo.record_ref}:format.yaml")[0]:
        return  # there is no record, or this is a branch of the user's with that name
    new, old = update.new, update.old
    if new and update.route == "pre-push":
        if repo.is_ancestor(new, repo.record_ref):
            return
    elif new and old and repo.is_ancestor(old, new):
        pushed_here = repo.top == repo.git_dir
        if pushed_here or any(repo.is_ancestor(new, tip) for tip in _accepted(repo, update.branch)):
            return
    raise Refused(
        f"{update.branch} is the record of the missions, and is not changed by hand.",
        "Change a plan with `git mission edit`, settle an item with `git mission dismiss` or "
        "`git mission fix`, and share the record with `git mission sync`."
        if new
        else "To delete it anyway, first run: git mission uninstall",
    )


def _guard_base(project: Project, update: Update, new: str, missions: list[str]) -> None:
    repo = project.repo
    known = [*filter(None, [update.old]), *_accepted(repo, update.branch)]
    found = [f for f in work.find(repo, [new], known, missions) if f.mission in missions]
    if any(f.source for f in found):
        # A mission's branches also hold commits of the base: unpushed ones, or ones since amended.
        found = work.find(repo, [new], known, missions, history.once_on(repo, update.branch))
    if found and update.old and update.route == "reference-transaction":
        # An amend or a rebase of what the base already holds brings nothing new.
        leaving = {_what(f) for f in work.find(repo, [update.old], [new], missions)}
        found = [f for f in found if _what(f) not in leaving]
    for name in missions:
        if brought := [f for f in found if f.mission == name]:
            require_open(project, update.branch, brought, _blockers(project, name))
            if update.route == "merge":
                _require_whole(repo, name, new)


def _require_whole(repo: Repo, name: str, new: str) -> None:
    """An earlier commit of the branch, as on a remote that is behind, lacks the later fixes."""
    tip = repo.branch_tip(f"mission/{name}")
    if tip and tip != new and repo.is_ancestor(new, tip):
        raise Refused(
            f"{new[:8]} is only a part of the mission {name}, which was validated as a whole.",
            f"Merge all of it with: git mission merge {name}",
        )


def _what(found: Found) -> tuple[str, str]:
    return found.mission, found.feature or found.source


def _blockers(project: Project, name: str) -> list[BlockerRow]:
    from gitmission.ops.answers import recall, remembered

    def answer() -> list[BlockerRow]:
        from gitmission.git import branch
        from gitmission.rules.merging import entry_blockers

        mission = project.record.load(name)
        return entry_blockers(mission, branch.read(project.repo, mission))

    # No move of the base lands a feature or ends an item, so such a refusal need not be redone.
    status = recall(project, f"status {name}", bases=False) or {"blockers": []}
    earlier: list[BlockerRow] = status["blockers"] or recall(project, f"blockers {name}", False)
    if any(blocker["code"] in ("feature", "item") for blocker in earlier or ()):
        return earlier
    try:
        return remembered(project, f"blockers {name}", answer)
    except MissionError as error:
        return [BlockerRow(code="stale", message=error.message, next="git mission doctor")]


def require_open(
    project: Project, base: str, brought: list[Found], blockers: list[BlockerRow], tip: str = ""
) -> None:
    """`brought` is one mission's work on its way to the base; `tip` stands in for its branch."""
    name = brought[0].mission
    if blockers:
        what = f"{brought[0].commit[:8]} is work of the mission {name}"
        raise Refused(
            below(f"{what}, which may not reach {base} yet:", [b["message"] for b in blockers]),
            f"Next: {blockers[0]['next']}",
        )
    if unlanded := work.unlanded(project.repo, brought, tip or mission_ref(name)):
        raise Refused(
            f"{unlanded[:8]} is an attempt in the mission {name}, and not what was checked.",
            f"Merge the checked work with: git mission merge {name}",
        )
