"""The gate away from the clone that ran the mission: in CI and on a server."""

import re

import gating
import pytest
import real
from gating import LOOSE_END, sh
from harness import Checkout, script
from ruamel.yaml import YAML

OWN = "echo own >own; git add own; git commit -qm Own"
UNHOOKED = "export GIT_MISSION_WRITING=1"
TRIAL_MERGE = "git switch -q --detach main; git merge -q --no-ff --no-edit mission/m"
PUBLISH = f"""git clone -q --bare . ../remote; {TRIAL_MERGE}
git push -q ../remote HEAD:refs/pull/1/merge; git switch -q main"""


def checkout(repo, name="ci", depth=""):
    """What a CI service makes for a pull request: its trial merge, detached, and nothing else."""
    ci = Checkout(repo.machine, repo.folder / name)
    ci.path.mkdir()
    sh(ci, f"git init -q; git remote add origin file://{repo.folder}/remote")
    sh(ci, f"git fetch -q {depth} origin refs/pull/1/merge; git switch -q --detach FETCH_HEAD")
    return ci


def clone(repo):
    sh(repo, "git clone -q . ../ci")
    return Checkout(repo.machine, repo.folder / "ci")


def test_a_default_checkout_is_told_what_to_fetch_and_then_judged(machine, tools):
    repo = gating.complete(machine, tools)
    sh(repo, f"{OWN}; {PUBLISH}")
    ci = checkout(repo, depth="--depth=1")

    refused = ci.mission("gate", "HEAD", "--recheck", code=1).stderr
    sh(ci, re.search("Fetch it with: (.*)", refused)[1])

    proved, _, believed = ci.mission("gate", "HEAD", "--recheck").stdout.partition("Taken from")
    assert "passed  test ! -e broken  from the base's settings" in proved
    assert "passed  test -s b.txt  from the mission m" in proved
    assert "2 features landed, 1 dismissed item" in believed


def test_any_revision_is_judged_by_the_work_that_it_brings(machine, tools):
    repo = gating.complete(machine, tools)
    revisions = {
        "ordinary": ("main", OWN, []),
        "rebased": ("main", "git cherry-pick ..mission/m", None),
        "squashed": ("main", "git merge -q --squash mission/m; git commit -qm Mine", None),
        "added-to": ("mission/m", "echo x >x; git add x; git commit -qm X", "differs in x"),
        "partial": ("mission/m~", ":", "differs in b.txt, lines"),
        "attempt": ("mission-work/m/c", ":", "differs in c.txt"),
    }
    repo.commit({"moved": ""})
    for name, (start, commands, _) in revisions.items():
        sh(repo, f"git switch -qc {name} {start}; {commands}; git switch -q main")
    ci = clone(repo)

    for name, (_, _, fault) in revisions.items():
        ruling = ci.json("gate", f"origin/{name}", code=1 if fault else 0)
        assert ruling["missions"] == ([] if name == "ordinary" else ["m"])
        assert [fault in b["message"] for b in ruling["blockers"]] == [True] * bool(fault)
    ci.mission("gate", "m")
    ci.mission("gate", "no-such-thing", code=2)
    ci.git("branch", "-rD", "origin/missions")
    assert "lacks the record" in ci.mission("gate", "origin/rebased", code=1).stderr
    ci.mission("gate", "origin/ordinary", "--recheck")


def test_no_record_and_no_change_to_the_settings_switches_the_bases_checks_off(machine, tools):
    repo = gating.unfinished(machine, tools)
    sh(
        repo,
        f"""{UNHOOKED}; git switch -q mission/m
        echo 'checks: []' >.gitmission.yaml; touch broken; git add -A; git commit -qm Break
        git switch -q missions
        sed 's/^state: .*/state: merged/; s|^base: .*|base: mission/m|; s/test !.*/exit/' \\
            m/mission.yaml >forged; mv forged m/mission.yaml
        echo 'merge: {{commit: x, by: {{author: x, at: x}}}}' >>m/mission.yaml
        git commit -qam Forge; git switch -q main""",
    )
    ci = clone(repo)
    ci.git("switch", "-q", "--detach", "origin/mission/m")
    ci.mission("gate", "HEAD")

    for env in {}, {"GITHUB_BASE_REF": "main"}:
        ruling = ci.json("gate", "HEAD", "--recheck", code=1, env=env)
        assert [p["command"] for p in ruling["proved"] if not p["passed"]] == ["test ! -e broken"]


def job(service, repo):
    """The shell commands of the job that `init` writes, but for the one that installs us."""
    written = repo.json("init", "--ci", service)[0]["file"]
    config = YAML().load(repo.path / written)
    if service == "github":
        steps = [step.get("run", ":") for step in config["jobs"]["mission-gate"]["steps"]]
        fetch_depth_0 = "git fetch -q origin '+refs/heads/*:refs/remotes/origin/*'"
        return [fetch_depth_0, *steps[2:-1]], steps[-1:]
    return config["mission-gate"]["script"], config["mission-gate"]["after_script"]


@pytest.mark.parametrize(("service", "finished"), [("github", False), ("gitlab", True)])
def test_the_ci_jobs_run_the_gate_and_leave_the_report(service, finished, machine, tools):
    repo = (gating.complete if finished else gating.unfinished)(machine, tools)
    sh(repo, PUBLISH)
    steps, afterwards = job(service, repo)
    ci = checkout(repo)
    ci.env["GITHUB_STEP_SUMMARY"] = "mission-report.md"

    done = sh(ci, "\n".join(steps), code=0 if finished else 1)
    sh(ci, "\n".join(afterwards))

    assert f"The gate is {'open' if finished else 'shut'} for m" in done.stdout
    assert LOOSE_END in (ci.path / "mission-report.md").read_text()


def test_init_offers_the_ci_jobs_and_actionlint_accepts_ours(repo):
    assert "git mission init --ci github" in repo.mission("init").stdout
    repo.mission("init", "--ci", "github")
    repo.run(real.installed("actionlint"), ".github/workflows/mission-gate.yml")
    assert "there already" in repo.mission("init", "--ci", "github").stdout
    repo.mission("init", "--pre-receive", ".", code=2)


def test_a_server_takes_a_missions_work_only_with_a_record_that_lets_it(machine, tools):
    repo = gating.unfinished(machine, tools)
    repo.git("init", "-q", "--bare", "../remote")
    script(machine.folder / "remote/hooks/pre-receive", "#!/bin/sh\ncat >>../pushes\n")
    repo.mission("init", "--pre-receive", "../remote")

    def push(what, code=0):
        return sh(repo, f"git push --no-verify ../remote {what}", code=code).stderr

    assert "record is not here" in push("mission/m:refs/heads/main", 1)
    assert LOOSE_END in push("missions mission/m:refs/heads/main", 1)
    push("missions mission/m")
    push("main")
    sh(repo, "git switch -qc side; git merge -q --squash mission/m; git commit -qm Mine")
    assert LOOSE_END in push("side:main", 1)
    assert "only ever grows" in push("+missions~:missions", 1)
    assert "only ever grows" in push(":missions", 1)
    gating.finish(repo)
    assert "git mission sync" in push("side:main", 1)
    push("missions side:main")
    assert (machine.folder / "pushes").read_text().count("refs/heads/") == 5
