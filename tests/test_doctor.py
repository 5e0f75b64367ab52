"""`doctor` names each fault with its cure, and `--fix` loses nothing."""

import shutil

from harness import alive, kill_leaving_orphans, script, until


def found(repo, *flags, status="fault", code=1):
    checks = repo.json("doctor", *flags, code=code)["checks"]
    assert all(check["cure"] for check in checks if check["status"] == "fault")
    return {check["name"]: check for check in checks if check["status"] == status}


def fake_cli(repo, name, text):
    script(repo.folder / "bin" / name, f"#!/bin/sh\n{text}\n")
    repo.env["PATH"] = f"{repo.folder / 'bin'}:{repo.env['PATH']}"


def test_a_new_project_needs_an_agent_that_starts_and_valid_settings(repo):
    assert "npm install -g @openai/codex" in found(repo)["agents"]["cure"]
    fake_cli(repo, "codex", "echo node: not found >&2; exit 127")
    assert "node: not found" in found(repo)["agents"]["message"]
    fake_cli(repo, "codex", "echo codex-cli 1.2.3")

    shown = repo.mission("doctor", env={"OPENAI_API_KEY": "not-a-real-key"}).stdout

    assert "codex: codex-cli 1.2.3" in shown
    assert "claude is not installed" in shown
    assert "codex inherits OPENAI_API_KEY" in shown
    assert "not-a-real-key" not in shown
    assert not (repo.path / ".git/hooks/reference-transaction").exists()
    repo.write({".gitmission.yaml": "roles: {worker: codx}"})
    assert "'codex'" in found(repo)["agents"]["message"]
    repo.write({".gitmission.yaml": "agents: {mine: {command: ./not-there}}"})
    assert "./not-there" in found(repo)["agents"]["cure"]
    repo.write({".gitmission.yaml": "job: 2"})
    assert list(found(repo)) == ["settings"]


def test_hooks_that_git_does_not_run_and_a_damaged_record_are_faults(repo):
    repo.create("a")
    assert repo.json("doctor")["ok"]
    repo.git("config", "core.hooksPath", ".git/other-hooks")
    assert found(repo)["hooks"]["fixable"]
    assert list(found(repo, "--fix", status="fixed", code=0)) == ["hooks"]

    unguarded = "-c", "core.hooksPath=/dev/null"
    repo.git(*unguarded, "switch", "-q", "missions")
    assert "git switch -" in found(repo)["record"]["cure"]
    repo.write({"m/features/a.yaml": "id: [\n"})
    repo.git(*unguarded, "commit", "-qam", "Edit by hand")
    repo.git(*unguarded, "switch", "-q", "main")
    assert "m/features/a.yaml is damaged" in found(repo)["record"]["message"]


def test_what_a_killed_run_left_is_cleared_and_its_work_kept(repo):
    repo.agent("echo half >half.txt; echo $$ >$T/pid.tmp; mv $T/pid.tmp $T/pid; await never")
    repo.create("a")
    runner = repo.start("run")
    agent = int(until(lambda: (repo.folder / "pid").exists() and (repo.folder / "pid").read_text()))
    assert found(repo, "--fix", status="fixed", code=0) == {}
    assert alive(agent)
    kill_leaving_orphans(runner)

    faults = found(repo)
    assert list(faults) == ["record", "processes", "worktrees"]
    assert str(agent) in faults["processes"]["message"]
    assert alive(agent)
    repo.mission("doctor", "--fix")

    assert not alive(agent)
    assert "half.txt" in repo.files("mission-work/m/a")
    shutil.rmtree(repo.folder / "state")
    assert "worktrees" in found(repo, "--fix", status="fixed", code=0)
    assert len(repo.git("worktree", "list").split("\n")) == 1
