"""The hooks live beside the user's own and beside hook managers, and leave without a trace."""

import json
import shutil
import sys
from pathlib import Path

import gating
import pytest
import real
from gating import LOOSE_END, sh
from harness import ROOT, script

NAMES = ["reference-transaction", "pre-push", "pre-rebase"]
LOGGER = """#!/bin/sh
{ echo "$(basename "$0") $*"; cat; } >>"$LOG"
. "$(dirname "$0")/sibling"
"""
OWN = "echo own >own; git add own; git commit -qm Own"
REMOTE = "git init -q --bare ../remote; git remote add origin ../remote"


def bare(machine, tools, git="own"):
    """The unfinished mission, with no hooks installed."""
    repo = gating.unfinished(machine, tools, git)
    repo.mission("uninstall")
    sh(repo, REMOTE)
    return repo


def contents(*folders):
    return {
        path: path.readlink() if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        for folder in folders
        for path in [folder, *folder.rglob("*")]
        if path.is_symlink() or path.is_file()
    }


def warning(repo):
    return "".join(text for text in repo.status()["warnings"] if text.startswith("The gate"))


def assert_gated(repo):
    assert not warning(repo)
    assert LOOSE_END in sh(repo, "git merge mission/m", code=128).stderr
    assert LOOSE_END in sh(repo, "git push origin mission/m:refs/heads/main", code=1).output


@pytest.mark.parametrize("git", ["git-oldest", "git-newest"])
def test_the_users_hooks_get_the_same_input_can_refuse_and_are_put_back(git, machine, tools):
    repo, hooks = bare(machine, tools, git), machine.folder / "repo/.git/hooks"
    repo.env |= dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2020-01-01T00:00Z")
    script(hooks / "sibling", '[ ! -e "$LOG.$(basename "$0")" ]\n')
    script(hooks / "pre-push", LOGGER).chmod(0o750)
    script(hooks / "reference-transaction", LOGGER)
    (hooks / "pre-rebase").symlink_to("../../../logger")
    script(machine.folder / "logger", LOGGER)
    before = contents(hooks, hooks.parent / "config", hooks.parent / "info")
    shutil.copytree(machine.folder / "repo", machine.folder / "plain/repo", symlinks=True)
    sh(repo, "cp -R ../remote ../logger ../plain")

    repo.mission("hook", "install")
    repo.mission("hook", "install")

    day = f"git switch -qc side; {OWN}; git switch -q main; git merge -q --no-ff --no-edit side"
    day += "; git push -q origin main; git rebase -qf HEAD~ 2>/dev/null"
    sh(repo, day, env={"LOG": str(machine.folder / "with")})
    sh(repo, f"cd ../plain/repo; {day}", env={"LOG": str(machine.folder / "without")})
    logged = (machine.folder / "with").read_text()
    assert logged == (machine.folder / "without").read_text()
    assert all(name in logged for name in NAMES)
    repo.env["LOG"] = str(machine.folder / "log")
    for name, command in zip(NAMES, ["branch x", "push origin side", "rebase -f @~"], strict=True):
        done = sh(repo, f'touch "$LOG.{name}"; git {command}', code=None)
        assert done.returncode, name
        (machine.folder / f"log.{name}").unlink()
    assert LOOSE_END in sh(repo, "git merge mission/m", code=128).stderr

    repo.mission("uninstall")

    assert contents(hooks, hooks.parent / "config", hooks.parent / "info") == before
    assert not list(hooks.parent.glob("hooks?*"))
    assert "not active" in warning(repo)


@pytest.mark.parametrize("git", ["git-oldest", "git-newest"])
def test_a_folder_of_hooks_that_other_repositories_share_is_never_changed(git, machine, tools):
    repo = bare(machine, tools, git)
    script(machine.home / "hooks/pre-commit", "#!/bin/sh\necho theirs ran\n")
    repo.git("config", "--global", "core.hooksPath", "~/hooks")
    before = contents(machine.home)

    repo.mission("hook", "install", code=None)

    assert contents(machine.home) == before
    assert "theirs ran" in sh(repo, OWN).stderr
    if git == "git-oldest":
        assert "not active: core.hooksPath is" in repo.mission("status").stdout
        for name in NAMES:
            script(machine.home / "hooks" / name, f'#!/bin/sh\ngit mission hook {name} "$@"\n')
    assert_gated(repo)


def test_tracked_hooks_stay_as_they_are_and_status_says_what_is_left_open(machine, tools):
    repo = bare(machine, tools, "git-oldest")
    stub = '#!/bin/sh\n. "$(dirname "$0")/helper"\n'
    script(repo.path / ".hooks/_/helper", 'sh "$(dirname "$0")/../$(basename "$0")"\n')
    for name in "pre-commit", "pre-push":
        script(repo.path / ".hooks/_" / name, stub)
        script(repo.path / ".hooks" / name, "test ! -e ../refuse\n")
    sh(repo, "git add .hooks; git commit -qm Hooks; git config core.hooksPath .hooks/_")
    before = contents(repo.path / ".hooks", repo.path / ".git/info")

    repo.mission("hook", "install")

    assert repo.git("status", "--porcelain") == ""
    assert "pushes are not checked" in warning(repo)
    assert LOOSE_END in sh(repo, "git merge mission/m", code=128).stderr
    sh(repo, f"touch ../refuse; {OWN}", code=1)
    repo.mission("uninstall")
    assert contents(repo.path / ".hooks", repo.path / ".git/info") == before


def husky(repo):
    real.put_on_path(repo, real.system("node"), real.installed("husky"))
    repo.commit({".husky/pre-push": "echo theirs ran\n"})
    return "husky"


def lefthook(repo):
    real.put_on_path(repo, real.system("node"), real.installed("lefthook"))
    script(repo.path / ".lefthook/pre-push/say", "echo theirs ran\n")
    repo.git("add", ".lefthook")
    repo.commit({"lefthook.yml": "pre-push:\n  scripts:\n    say: {runner: sh}\n"})
    return "lefthook install"


def pre_commit(repo, *hooks):
    real.put_on_path(repo, Path(sys.executable).with_name("pre-commit"))
    say = {"id": "say", "name": "theirs ran", "entry": "true", "language": "system"}
    local = {"repo": "local", "hooks": [say | {"always_run": True}]}
    repo.commit({".pre-commit-config.yaml": json.dumps({"repos": [local, *hooks]})})
    return "pre-commit install -t pre-push -t pre-merge-commit"


@pytest.mark.parametrize("git", ["git-oldest", "git-newest"])
@pytest.mark.parametrize("manager", [husky, lefthook, pre_commit])
def test_a_hook_manager_and_the_gate_both_run_whichever_installs_last(manager, git, machine, tools):
    repo = bare(machine, tools, git)
    install = manager(repo)
    sh(repo, install)
    places = [repo.path / name for name in (".git/hooks", ".git/config", ".husky")]
    before = contents(*places)

    for _ in range(2 if git == "git-oldest" else 1):  # what is displaced twice can collide
        repo.mission("hook", "install")
        sh(repo, install)
    repo.mission("retry", "m/c")  # any command that writes

    assert_gated(repo)
    assert sh(repo, "git push origin main").output.count("theirs ran") == 1
    assert repo.git("status", "--porcelain") == ""
    repo.mission("uninstall")
    assert contents(*places) == before


def test_the_hooks_that_we_ship_for_pre_commit_refuse_a_merge_and_a_push(machine, tools):
    repo, source = bare(machine, tools), machine.repo("source")
    rev = source.commit({".pre-commit-hooks.yaml": (ROOT / ".pre-commit-hooks.yaml").read_text()})
    # `system` spares the test an installation of ourselves.
    hooks = [{"id": name, "language": "system"} for name in ("mission-gate", "mission-gate-push")]
    sh(repo, pre_commit(repo, {"repo": str(source.path), "rev": rev, "hooks": hooks}))

    assert LOOSE_END in sh(repo, "git push origin mission/m:refs/heads/main", code=1).output
    sh(repo, "git push origin main")
    refused = sh(repo, "git merge --no-edit mission/m", code=1).output
    assert LOOSE_END in refused
    assert "git merge --abort" in refused


def test_python_starts_only_for_the_base_of_an_unmerged_mission(machine, tools):
    repo, log = gating.complete(machine, tools), machine.folder / "started"
    spy = script(machine.folder / "spy", f'#!/bin/sh\necho >>{log}\nexec {sys.executable} "$@"\n')

    def starts(commands):
        for hook in [*repo.path.glob(".git/hooks/*"), *repo.path.glob(".git/mission/hooks/*")]:
            hook.write_text(hook.read_text().replace(sys.executable, str(spy)))
        log.write_text("")
        sh(repo, commands)
        return log.read_text().count("\n")

    assert starts(f"git switch -qc side; {OWN}; git rebase -q mission/m; git gc -q") == 0
    assert starts("git switch -q main; git commit -q --allow-empty -m One") == 1
    repo.mission("merge")
    assert starts(f"{OWN}; git merge -q --no-edit side") == 0


def test_a_hook_outlives_the_program_and_keeps_lines_that_were_added_to_it(machine, tools):
    repo = gating.unfinished(machine, tools, "git-oldest")
    hook = repo.path / ".git/hooks/reference-transaction"
    hook.write_text(hook.read_text().replace(sys.executable, "/gone") + "touch ../added\n")
    sh(repo, "mkdir ../few; for p in git sh awk; do ln -s $(command -v $p) ../few; done")

    assert LOOSE_END in sh(repo, "git merge mission/m", code=128).stderr
    done = sh(repo, "git add -A; PATH=$PWD/../few:/bin git commit --allow-empty -m Own")
    assert "no longer installed" in done.stderr
    assert (machine.folder / "added").exists()
    repo.mission("hook", "install")
    repo.mission("uninstall")
    assert hook.read_text() == "#!/bin/sh\ntouch ../added\n"


def test_git_lfs_still_uploads_when_it_is_taken_up_after_the_gate(machine, tools):
    repo = gating.unfinished(machine, tools, "git-oldest")
    real.put_on_path(repo, real.installed("git-lfs"))
    sh(repo, f"{REMOTE.replace('origin ..', 'origin file://$PWD/..')}; git lfs install --skip-repo")

    sh(repo, f"git lfs track own; git add .gitattributes; {OWN}; git push -q origin main")

    uploaded = (machine.folder / "remote/lfs/objects").glob("*/*/*")
    assert [path.read_text() for path in uploaded] == ["own\n"]


@pytest.mark.parametrize("option", ["--ref-format=reftable", "--object-format=sha256"])
def test_the_gate_holds_in_other_repository_formats(option, machine):
    gating.use_git(machine, "git-newest")
    repo = machine.repo("repo", option)
    repo.agent("build; echo 'left_undone: [More]' >>$GIT_MISSION_HANDOFF")
    repo.create("a")
    repo.mission("run", code=1)

    sh(repo, f"{OWN}; git gc -q")
    assert "More" in sh(repo, "git cherry-pick mission-work/m/a", code=128).stderr


def test_hooks_can_be_switched_off(repo):
    repo.git("config", "mission.hooks", "false")
    repo.create("a")

    assert not (repo.path / ".git/hooks/reference-transaction").exists()
    assert "mission.hooks is off" in warning(repo)


@pytest.mark.parametrize("hooks_path", [None, ".husky/_"])
def test_a_missions_agent_moves_nothing_but_its_own_branch(hooks_path, repo):
    if hooks_path:
        repo.git("config", "core.hooksPath", hooks_path)
    moves = [
        "git update-ref refs/heads/main HEAD",
        "git branch -f mission/m HEAD",
        "git branch -D mission/m",
        "git branch -f missions HEAD",
        f"git -C {repo.path} merge -q mission-work/m/a",
        f"git -C {repo.path} commit -q --allow-empty -m Mine",
        f"env -i PATH=$PATH HOME=$HOME git -C {repo.path} branch -f mission/m mission-work/m/a",
    ]
    tries = "".join(f"{move} 2>>$T/said && echo '{move}' >>$T/moved\n" for move in moves)
    repo.agent(f"build; git add -A; git commit -qm Work || exit\n{tries}")
    repo.create("a")
    before = repo.git("rev-parse", "main")

    repo.mission("run")

    assert not (repo.folder / "moved").exists(), (repo.folder / "moved").read_text()
    assert (repo.folder / "said").read_text().count("agent may not move") == len(moves)
    assert repo.git("rev-parse", "main") == before
    assert repo.files() == ["README", "a.txt"]
