"""Every route by which git can take unfinished work to the base, and all that must still pass."""

import re

import gating
import pytest
from gating import LOOSE_END, sh, snapshot

EARLY, LATE, PASSES = "refused before any file changes", "refused, with a way back", "passes"
OWN = "echo own >own; git add own; git commit -qm Own"
DIRTY = "echo edit >>README; echo staged >staged; git add staged"
SIDE = f"git switch -qc side; {OWN}; git switch -q main"
REMOTE = "git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main"
ACCEPTED = f"{REMOTE}; git -C ../remote fetch -q ../repo mission/m:main"
ATTEMPT = "mission-work/m/c"

# name: (what the user does first, the command, what becomes of it)
ROUTES = {
    "fast-forward": (DIRTY, "git merge mission/m", EARLY),
    "autostash": (DIRTY, "git merge --autostash mission/m", EARLY),
    "true merge": (OWN, "git merge --no-edit mission/m", EARLY),
    "no-verify": ("", "git merge --no-ff --no-verify --no-edit mission/m", EARLY),
    "no-commit": ("", "git merge --no-ff --no-commit mission/m", EARLY),
    "octopus": (SIDE, "git merge --no-edit side mission/m", EARLY),
    "squash": ("", "git merge --squash mission/m", EARLY),
    "pull": ("", "git pull . mission/m", EARLY),
    "pull --rebase": (OWN, "git pull --rebase . mission/m", EARLY),
    "rebase": (OWN, "git rebase mission/m", EARLY),
    "rebase --onto": (OWN, "git rebase --onto mission/m HEAD~", LATE),
    "rebase --apply": (OWN, "git rebase --apply --no-verify mission/m", LATE),
    "cherry-pick": (OWN, "git cherry-pick mission/m", LATE),
    "cherry-pick a range": ("", "git cherry-pick ..mission/m", LATE),
    "cherry-pick -n, reworded, in changed context": (
        "sed 's/line 2/two/' lines >new; mv new lines; git commit -qam Two",
        "git cherry-pick -n mission/m; git commit -m Mine",
        LATE,
    ),
    "copied files": (
        DIRTY,
        "git checkout mission/m -- a.txt b.txt lines; git commit -m Mine a.txt b.txt lines",
        LATE,
    ),
    "am": ("", "git format-patch --stdout ..mission/m | git am", LATE),
    "reset --hard": ("", "git reset --hard mission/m", LATE),
    "reset --keep": ("echo edit >>README", "git reset --keep mission/m", LATE),
    "reset": ("", "git reset mission/m", LATE),
    "reset --soft": (DIRTY, "git reset --soft mission/m", EARLY),
    "checkout -B": ("git switch -qc side", "git checkout -B main mission/m", LATE),
    "update-ref": (DIRTY, "git update-ref refs/heads/main mission/m", EARLY),
    "update-ref HEAD": ("", "git update-ref HEAD mission/m", EARLY),
    "branch -f": ("git switch -qc side", "git branch -f main mission/m", EARLY),
    "fetch": ("git switch -qc side", "git fetch . mission/m:main", EARLY),
    "push to itself": ("git switch -qc side", "git push --no-verify . mission/m:main", EARLY),
    "a detour": (
        f"git switch -qc side mission/m; {OWN}; git switch -q main",
        "git merge side",
        EARLY,
    ),
    "a detour through a reworded squash": (
        "git switch -qc side; git merge -q --squash mission/m; git commit -qm My; git switch -",
        "git merge side",
        EARLY,
    ),
    "a detour with the mission's branches gone": (
        "git branch side mission/m; git branch -D mission/m $(git branch -l 'mission-work/*')",
        "git merge side",
        "is missing",
    ),
    "an attempt": (OWN, f"git cherry-pick {ATTEMPT}", LATE),
    "from a linked worktree": (
        "git switch -qc side; git worktree add -q ../linked main",
        "cd ../linked; git merge mission/m",
        EARLY,
    ),
    "an editor's PATH and pathspecs": (
        "mkdir ../few; for p in git sh awk cat; do ln -s $(command -v $p) ../few; done",
        "PATH=$PWD/../few git --literal-pathspecs merge mission/m",
        EARLY,
    ),
    "push": (REMOTE, "git push origin mission/m:main", EARLY),
    "a commit on the record": (
        "git worktree add -q ../record missions",
        "cd ../record; git commit --allow-empty -m Edit",
        "git mission edit",
    ),
    "rewinding the record": ("", "git branch -f missions missions~", "git mission edit"),
    "deleting the record": ("", "git branch -D missions", "git mission uninstall"),
    "pushing another record": (REMOTE, "git push origin main:refs/heads/missions", "mission sync"),
    "commit, amend and revert": (
        "",
        f"{OWN}; git commit --amend -m Again; git revert --no-edit @",
        PASSES,
    ),
    "amending where the mission started": (
        "git commit -q --amend -m One",
        "git commit --amend -m Two; git reset --hard main@{2}",
        PASSES,
    ),
    "another change to the same files": (
        "",
        "echo mine >a.txt; git add .; git commit -m A",
        PASSES,
    ),
    "stash": (DIRTY, "git stash; git stash pop", PASSES),
    "gc": ("", "git gc -q; git pack-refs --all", PASSES),
    "merging and rebasing other work": (
        f"{SIDE}; git commit -q --allow-empty -m Moved",
        "git rebase side; git reset --hard @~; git merge side",
        PASSES,
    ),
    "the mission's work on other branches": (
        "git switch -qc side",
        f"git merge mission/m; {OWN}; git branch -f mission/m side",
        PASSES,
    ),
    "pulling what the remote accepted": (ACCEPTED, "git pull", PASSES),
    "pulling it by address": (ACCEPTED, "git pull ../remote main", PASSES),
    "fetching it into the base": (
        f"{ACCEPTED}; git switch -qc side",
        "git fetch origin main:main",
        PASSES,
    ),
    "pushing ordinary work, the mission and the record": (
        f"{REMOTE}; {OWN}",
        "git push origin main mission/m missions",
        PASSES,
    ),
    "fetching a newer record": (
        f"{REMOTE}; git push -q origin missions\n"
        "GIT_MISSION_WRITING=1 git branch -f missions missions~",
        "git fetch origin missions:missions",
        PASSES,
    ),
    "renaming the base": ("", "git branch -m main trunk; git branch -m trunk main", PASSES),
}


# Other versions of git take one route through each hook, and what a hook could easily break.
SAMPLE = ["autostash", "rebase", "deleting the record", "gc", "fetching it into the base"]
CASES = [("own", name) for name in ROUTES]
CASES += [(git, name) for git in ("git-oldest", "git-newest") for name in SAMPLE]


@pytest.mark.parametrize(("git", "name"), CASES)
def test_route(git, name, machine, tools):
    first, command, outcome = ROUTES[name]
    repo = gating.unfinished(machine, tools, git)
    sh(repo, first)
    guarded = "git for-each-ref refs/heads/main refs/heads/missions; git ls-remote ../remote || :"
    before = sh(repo, guarded).stdout, snapshot(repo)

    done = sh(repo, command, code=None)

    assert (done.returncode == 0) == (outcome == PASSES), done.output
    if outcome == PASSES:
        return
    assert done.stderr.count(LOOSE_END if outcome in (EARLY, LATE) else outcome) == 1, done.output
    way_back = re.search("Put your checkout back with: (.*)", done.stderr)
    assert bool(way_back) == (outcome == LATE), done.output
    if way_back:
        sh(repo, way_back[1])
    assert (sh(repo, guarded).stdout, snapshot(repo)) == before


def test_the_way_back_from_a_commit_that_mixes_in_own_work_loses_none_of_it(machine, tools):
    repo = gating.unfinished(machine, tools)

    done = sh(repo, f"git cherry-pick -n mission/m; {DIRTY}; git commit -a --no-edit", code=128)
    sh(repo, re.search("Put your checkout back with: (.*)", done.stderr)[1])

    assert repo.git("status", "--porcelain") == "M README"
    assert repo.git("show", "stash:staged") == "staged"
