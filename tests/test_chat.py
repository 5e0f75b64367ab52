"""`chat` opens an agent's own screen, and loses nothing that is done there."""

import json
import os
import pty
import subprocess

import real
from harness import feature, script, until

# Headless, it starts a session and acts as `bot`. On its screen, it runs what $T/typed holds.
CLAUDE = """#!/bin/sh
if [ "$1" = -p ]; then
  echo "$GIT_MISSION_FEATURE $PWD $*" >>{folder}/headless
  echo '{{"type": "system", "subtype": "init", "session_id": "s-'$GIT_MISSION_FEATURE'"}}'
  exec {folder}/bot
fi
echo "$PWD $*" >{folder}/opened
. {folder}/typed
"""
REPORT = "echo '{outcome: success, summary: By hand.}' >$GIT_MISSION_HANDOFF"


def with_claude(repo, **settings):
    real.put_on_path(repo, script(repo.folder / "claude", CLAUDE.format(folder=repo.folder)))
    repo.settings(default_agent="claude", **settings)


def chat(repo, typed, *args, code=0):
    (repo.folder / "typed").write_text(typed)
    ours, theirs = pty.openpty()
    done = subprocess.run(
        ["git-mission", "chat", *args],
        cwd=repo.path,
        env=repo.env,
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.PIPE,
        text=True,
        timeout=120,
    )
    os.write(theirs, b"\n")
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert done.returncode == code, shown
    return done.stdout + shown


def opened(repo):
    return (repo.folder / "opened").read_text()


def test_a_failed_feature_is_finished_in_its_own_session(repo):
    with_claude(repo, limits={"attempts": 1})
    repo.create(feature("a", verify=["test -f one -a -f two"]))
    repo.mission("run", code=1)
    worktree = (repo.folder / "headless").read_text().split()[1]
    assert "needs a terminal" in repo.mission("chat", "a", code=2).stderr
    assert "no interactive screen" in chat(repo, "", "a", "--agent", "bot", code=2)

    shown = chat(repo, f"touch one; {REPORT}", "a", code=1)
    assert "It did not land: `test -f one" in shown
    assert "git mission retry m/a" in shown
    assert repo.features() == {"a": "failed"}
    assert "has landed" in chat(repo, f"touch two; {REPORT}", "a")

    assert opened(repo) == f"{worktree} --resume s-a\n"
    assert {"a.txt", "one", "two"} <= set(repo.files())
    tip = repo.git("rev-parse", "mission/m")
    branch = chat(repo, "touch three", "a", "--fresh").split("on the branch ")[1].split(".")[0]
    assert "Build a." in opened(repo)
    assert "three" in repo.files(branch)
    assert repo.git("rev-parse", "mission/m") == tip


def test_a_running_attempt_steps_aside_and_goes_on_afterwards(repo):
    repo.agent("[ -e advice ] || { touch half $T/began; await never; }; build")
    with_claude(repo, limits={"attempts": 1})
    repo.create("a")
    runner = repo.start("run")
    until((repo.folder / "began").exists)

    chat(repo, "test -f half && touch advice", "a")

    assert "--resume s-a" in opened(repo)
    if runner.wait(120):  # it may have found nothing to do in the meantime
        repo.mission("run")
    assert {"half", "advice", "a.txt"} <= set(repo.files())


def test_a_session_keeps_its_worktree_while_other_features_start(repo):
    waits = f"until [ -e {repo.folder}/b ]; do sleep 0.05; done; test -f ok"
    with_claude(repo, jobs=1)
    repo.agent("touch $T/$F; [ $F$N = a2 ] && touch ok; build")
    repo.create(feature("a", verify=[waits]), "b")

    repo.mission("run")

    calls = [line.split() for line in (repo.folder / "headless").read_text().splitlines()]
    first, other, again = calls
    assert first[1] == again[1] != other[1]
    assert again[-2:] == ["--resume", "s-a"]


def test_the_real_claude_shows_the_session_of_its_attempt(repo):
    tmux = [real.system("tmux"), "-S", repo.folder / "tmux", "-f", "/dev/null"]
    model = real.Model(repo, "claude")
    model.script([{"match": "handoff", "steps": [{"say": "I gave up on it."}]}])
    repo.settings(default_agent="claude", limits={"attempts": 1})
    repo.create("a")
    repo.mission("run", code=1)
    used_before = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(repo.path): {"hasTrustDialogAccepted": True}},
    }
    (repo.machine.home / ".claude.json").write_text(json.dumps(used_before))

    def shows(text):
        return until(lambda: text in repo.run(*tmux, "capture-pane", "-p", "-S", "-").stdout, text)

    repo.run(*tmux, "new-session", "-d", "sh", "-c", "git mission chat a; read -r _")
    try:
        shows("I gave up on it.")
        repo.run(*tmux, "send-keys", "/exit")
        shows("/exit")
        repo.run(*tmux, "send-keys", "Enter")
        shows("Next: git mission retry m/a")
    finally:
        repo.run(*tmux, "kill-server")
