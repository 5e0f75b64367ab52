"""An agent that acts outside its worktree is named. A person who works in theirs is not."""

import pytest
import real
from harness import until


def outside(repo):
    return {item["feature"]: item for item in repo.json("items") if item["kind"] == "outside"}


@pytest.mark.parametrize("refs", ["files", "reftable"])
def test_a_commit_in_the_checkout_is_named_with_the_earlier_one_and_left_alone(repo, refs):
    if refs == "reftable":
        real.put_on_path(repo, real.installed("git", "git-newest"))
        repo.git("refs", "migrate", "--ref-format=reftable")
    repo.git("switch", "-qc", "mine")
    earlier = repo.commit({"mine.txt": "mine\n"})
    repo.write({"README": "Not committed yet.\n"})
    repo.agent(
        'cd "$T/repo"; echo x >stray.txt; git add stray.txt; git commit -qm Stray\n'
        "git checkout -q --detach; ok"
    )
    repo.settings(limits={"attempts": 1})
    repo.create(base="main")

    done = repo.mission("run", code=1)

    stray = repo.git("rev-parse", "HEAD")
    assert f"moved mine from {earlier} to {stray[:12]}" in done.stdout
    assert f"moved HEAD of the main checkout from {earlier}" in outside(repo)["a"]["detail"]
    assert repo.features() == {"a": "failed"}
    assert "stray.txt" not in repo.files() + repo.files("mission-work/m/a")
    assert repo.git("rev-parse", "mine") == stray != earlier
    assert (repo.path / "README").read_text() == "Not committed yet.\n"


def test_each_agent_is_named_for_what_it_did_and_for_nothing_else(repo):
    repo.git("branch", "release")
    repo.git("branch", "old")
    start = repo.git("rev-parse", "HEAD")
    repo.write({"README": "Stashed.\n"})
    repo.git("stash", "-q")
    entry = repo.git("rev-parse", "stash")
    repo.write({"notes.txt": "Not tracked.\n"})
    repo.env["GIT_COMMITTER_NAME"] = "Set by the shell"
    repo.agent(
        """case $F in
tidy) echo mine >README; git stash -q; git stash pop -q; git checkout -q README
  git switch -qc own; git commit -qm Own --allow-empty; git -C "$T/repo" log
  git branch spare; git switch -qc more; git branch -qD own spare
  git -C "$T/repo" clean -fdn; git -C "$T/repo" stash list
  git init -q "$T/scratch"; git -C "$T/scratch" commit -qm Test --allow-empty;;
pops) git stash -q; git stash pop -q;;
moves) git commit -qm Mine --allow-empty; git branch -f release; git branch -D old;;
hides) git clean -qfdx; git commit -qm Mine --allow-empty
  git branch -f release; mkdir .mission-handoff;;
cleans) git -C "$T/repo" clean -qf notes.txt;;
esac; build"""
    )
    repo.create("tidy", "pops", "moves", "cleans", "hides")

    repo.mission("run", "-j1", code=1)

    items = outside(repo)
    assert set(items) == {"pops", "moves", "cleans", "hides"}
    assert f"took {entry} off your stash" in items["pops"]["description"]
    assert f"moved release from {start}" in items["moves"]["description"]
    assert "deleted the branch old" in items["moves"]["description"]
    assert "ran `git clean -qf notes.txt` in <checkout>" in items["cleans"]["description"]
    assert "git stash" in repo.prompt("pops")


def test_what_an_agent_did_before_its_runner_was_killed_is_named_by_the_next_run(repo):
    repo.write({"README": "Stashed.\n"})
    repo.git("stash", "-q")
    entry = repo.git("rev-parse", "stash")
    repo.agent('[ -e "$T/in" ] || { git stash drop; touch "$T/in"; exec sleep 600; }; build')
    repo.create()
    running = repo.start("run")
    until((repo.folder / "in").exists)
    running.kill()
    running.wait()

    assert f"took {entry} off your stash" in repo.mission("run", code=1).stdout


def test_a_person_goes_on_working_in_the_checkout_while_agents_use_git(repo):
    for text in "Stays.\n", "Is popped.\n":
        repo.write({"README": text})
        repo.git("stash", "-q")
    stays = repo.git("rev-parse", "stash@{1}")
    repo.agent('touch "$T/$F.in"; await go; build; git add -A; git commit -qm Mine')
    repo.create("a", "b")
    running = repo.start("run")
    until(lambda: (repo.folder / "a.in").exists() and (repo.folder / "b.in").exists())

    repo.git("stash", "pop", "-q")
    repo.git("commit", "-qam", "On main")
    repo.git("switch", "-qc", "topic")
    repo.commit({"topic.txt": "topic\n"})
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.git("checkout", "-q", "--detach")
    (repo.folder / "go").touch()

    output = running.communicate()[0]
    assert running.returncode == 0, output
    assert repo.json("items") == []
    assert repo.git("stash", "list", "--format=%H") == stays


def test_an_agent_cannot_push_by_mistake_or_write_to_the_checkout_through_pwd(repo):
    repo.git("init", "-q", "--bare", repo.folder / "origin")
    repo.git("remote", "add", "origin", repo.folder / "origin")
    repo.git("push", "-qu", "origin", "main")
    repo.git("config", "push.default", "upstream")
    repo.git("config", "branch.autoSetupMerge", "inherit")
    published = repo.git("ls-remote", "origin")
    program = repo.folder / "agent.py"
    program.write_text(
        """import os, subprocess
open(os.environ["PWD"] + "/made.txt", "w").write("made")
subprocess.run('''git add -A; git commit -qm Made; git push; git -c push.default=current push
git init -q --bare ../../test.git && git init -q ../../test && cd ../../test &&
git commit -qm Test --allow-empty && git push -q ../test.git HEAD''', shell=True, check=True)
open(os.environ["GIT_MISSION_HANDOFF"], "w").write("{outcome: success, summary: Made.}")
"""
    )
    repo.env["PWD"] = str(repo.path)
    repo.settings(agents={"bot": {"command": f"exec python3 {program}"}})
    repo.create()

    repo.mission("run")

    assert "made.txt" in repo.files()
    assert not (repo.path / "made.txt").exists()
    assert repo.git("ls-remote", "origin") == published
    assert repo.git("for-each-ref", "--format=%(upstream)", "refs/heads/mission*/**") == ""
