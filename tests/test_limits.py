"""Everything ends, and what is not the work's fault costs it nothing."""

import json
import os
import subprocess
import sys

import psutil
import pytest
import real
from harness import alive, feature, script, until

from gitmission.agents.session import Owed
from gitmission.local import processes
from gitmission.local.tasks import Tasks
from gitmission.rules.staffing import share

LIMIT = "You've hit your usage limit. Try again in"


def history(repo, name="a"):
    return repo.json("show", name)["history"]


def results(repo, name="a"):
    return [attempt["result"] for attempt in history(repo, name)]


def pids(repo):
    return [int(word) for word in (repo.folder / "pids").read_text().split()]


def closing(text, failed):
    event = {"type": "result", "subtype": "success", "is_error": failed, "result": text}
    return f"echo '{json.dumps(event)}'"


def test_a_provider_error_that_calls_itself_a_success_is_shown_as_a_failure(repo):
    repo.agent(f"echo a >a.txt; {closing('API Error: 500 the server fell over', True)}")
    repo.settings(limits={"attempts": 1})
    repo.create("a")

    done = repo.mission("run", code=1)

    assert "the provider failed: API Error: 500 the server fell over" in done.output
    assert repo.features() == {"a": "failed"}


def test_a_limit_is_waited_out_by_workers_and_validators_at_no_cost(repo):
    once = 'if [ ! -e $T/$F.met ]; then touch $T/$F.met; echo "{} 0.3s"; exit {}; fi; {}'
    repo.agent(once.format(LIMIT, 1, "build"), scrutiny=once.format(LIMIT, 0, "ok"))
    repo.settings(limits={"attempts": 1})
    repo.create("a", validators=["scrutiny"])

    done = repo.mission("run")

    assert done.stderr.count("bot has reached a usage limit (it resets at 2") == 2
    assert (len(repo.calls()), len(repo.calls("scrutiny"))) == (2, 2)
    assert results(repo) == ["unavailable", "landed"]
    assert [f["attempts"] for f in repo.status()["features"]] == [1, 1]


def test_a_long_wait_is_shown_and_a_limit_of_days_pauses_once_other_agents_are_done(repo):
    repo.agent(f'echo "{LIMIT} 3 hours."; exit 1')
    repo.settings(agents={"other": {"command": str(repo.agent(name="other"))}})
    repo.create("a")
    runner = repo.start("run")
    until(lambda: "waiting until" in repo.mission("status").stdout)
    runner.terminate()
    assert runner.wait() == 3

    repo.agent(f'echo "{LIMIT} 5 days 2 hours."; exit 1')
    chain = feature("b", agent="other"), feature("c", agent="other", needs=["b"])
    repo.create("a", *chain, id="n")
    done = repo.mission("run", "n", code=3)

    assert "usage limit (it resets at" in done.stdout
    assert repo.features("n") == {"a": "pending", "b": "done", "c": "done"}
    assert repo.calls().count("a") == 2


def test_a_failed_login_pauses_at_once_and_the_run_goes_on_later(repo):
    repo.agent(
        "[ -e $T/key ] || { echo 'Invalid API key · Please run /login' >&2; exit 1; }; build"
    )
    repo.settings(limits={"attempts": 1}, jobs=1)
    repo.create("a", "b")

    assert "bot cannot log in: Invalid API key" in repo.mission("run", code=3).stdout

    assert repo.calls() == ["a"]
    (repo.folder / "key").touch()
    repo.mission("run")


def test_good_work_may_quote_a_limit_and_need_not_be_able_to_commit(repo):
    quote = "Handles HTTP 429 and says usage limit reached, try again in 3 hours"
    refused = "echo \"fatal: Unable to create 'index.lock': Read-only file system\" >&2"
    repo.agent(f"echo a >a.txt; {refused}; ok '{quote}'; {closing(quote, False)}; echo '{quote}'")
    repo.create(feature("a", verify=["test -f a.txt"]))

    repo.mission("run")

    assert [(a["result"], a["bypass"]) for a in history(repo)] == [("landed", False)]


def test_a_validator_that_never_passes_is_stopped_for_good(repo):
    repo.agent(scrutiny="say 'outcome: failure' 'summary: It is all wrong.'")
    repo.settings(limits={"rounds": 2})
    repo.create("a", validators=["scrutiny"])

    for _ in range(2):
        assert "It is all wrong." in repo.mission("run", code=1).stdout
        assert len(repo.calls("scrutiny")) == 2
    assert repo.status()["state"] == "blocked"


def test_an_agent_that_lingers_is_ended_with_all_it_started_and_its_work_is_used(repo):
    start = "sleep 600 & echo $! >>$T/pids; setsid sleep 600 & echo $! >>$T/pids"
    ending = f"case $F in a) {closing('Done.', False)}; sleep 3600;; b) sleep 3600;; esac"
    repo.agent(f"{start}; build; {ending}")
    repo.settings(limits={"grace": "0.3s"})
    repo.create("a", "b", "c")
    bystander = subprocess.Popen(["sleep", "600"])
    repo.machine.started.append(bystander)

    repo.mission("run")

    assert [f["attempts"] for f in repo.status()["features"]] == [1, 1, 1]
    assert [alive(pid) for pid in pids(repo)] == [False] * 6
    assert bystander.poll() is None


def test_the_grace_of_a_quiet_program_counts_from_its_handoff(tmp_path):
    owed = Owed(tmp_path / "handoff", lambda: True)
    assert not owed.settled(600)
    owed.path.touch()
    assert not owed.settled(600)
    os.utime(owed.path, (0, 0))
    assert owed.settled(600)


def test_agents_and_checks_do_not_wait_for_our_input(repo):
    repo.agent("cat >/dev/null; build")
    repo.create("a", checks=["cat >/dev/null"])

    assert repo.start("run").wait(120) == 0


@pytest.mark.parametrize(
    ("limit", "script"), [("idle", "sleep 600"), ("timeout", "while echo on; do sleep 0.1; done")]
)
def test_time_and_silence_have_limits_that_are_named(repo, limit, script):
    repo.agent(script)
    repo.settings(limits={"attempts": 1, limit: "0.5s"})
    repo.create("a")

    done = repo.mission("run", code=1)

    assert f"0.5 s (limits.{limit})" in done.stdout
    assert "git mission retry m/a" in done.stdout


def test_a_check_that_hangs_is_ended_even_if_it_ignores_the_request(repo):
    pid = f"echo $! >>{repo.folder}/pids"
    repo.settings(limits={"timeout": "0.5s"})
    repo.create("a", checks=[f"sleep 600 & {pid}; trap '' TERM; sleep 600 & {pid}; sleep 600"])

    repo.mission("run", code=1)

    assert "timed out (limits.timeout)" in repo.json("items")[0]["description"]
    assert not any(map(alive, pids(repo)))
    assert (repo.status()["state"], repo.features()) == ("blocked", {"a": "pending"})


def test_the_budget_pauses_the_run_and_an_agent_without_costs_is_named(repo):
    repo.agent("build; echo 'cost_usd: 0.6' >>$GIT_MISSION_HANDOFF")
    repo.settings(agents={"mute": {"command": str(repo.agent(name="mute"))}})
    repo.create("a", "b", feature("c", agent="mute"))

    done = repo.mission("run", "--budget-usd", "1", code=3)

    assert "the budget of $1 is spent ($1.2 so far)" in done.stdout
    assert "Next: git mission run m --budget-usd N" in done.stdout
    assert repo.features() == {"a": "done", "b": "done", "c": "pending"}
    assert "mute reports no cost" in repo.mission("run", "--budget-usd", "2").stderr
    assert [f["cost_usd"] for f in repo.status()["features"]] == [0.6, 0.6, None]


SPENDS_ALL = """#!/bin/sh
until [ "$1" = --max-budget-usd ]; do shift; done
echo '{"type": "result", "subtype": "error_max_budget_usd", "total_cost_usd": '$2'}'
"""


def test_agents_at_once_spend_one_budget_between_them(repo):
    real.put_on_path(repo, script(repo.folder / "claude", SPENDS_ALL))
    repo.settings(default_agent="claude")
    repo.create("a", "b", "c")

    status = repo.json("run", "--budget-usd", "6", code=3)

    assert [f["cost_usd"] for f in status["features"]] == [2, 2, 2]
    assert [share(1.5, promised, 3, usual=1) for promised in ([], [0.5], [1])] == [1, 1, 0]


def test_a_flood_of_output_and_broken_events_is_logged_in_little_memory(repo):
    broken = (
        """printf '%s\\n' '{"type": "result"' '{"type": "new", "n": NaN}' "$(printf '\\377')" """
    )
    flood = "yes | head -c 30000000; head -c 170000000 /dev/zero | tr '\\0' x; echo"
    repo.agent(f"{broken}; {flood}; echo $PPID >$T/pids; build; await looked")
    repo.settings(agents={"bot": {"command": f"exec {repo.folder / 'bot'}"}}, limits={"grace": 600})
    repo.create("a")
    runner = repo.start("run")
    until((repo.folder / "pids").exists)
    peak = peak_memory(runner.pid)
    (repo.folder / "looked").touch()

    assert runner.wait(120) == 0
    assert peak < 150 * 1024**2
    log = repo.path / ".git/mission/tasks" / history(repo)[0]["task"] / "log.jsonl"
    with log.open() as lines:
        first, second = json.loads(next(lines)), json.loads(next(lines))
    assert (first["type"], first["text"]) == ("output", '{"type": "result"')
    assert second["raw"] == {"type": "new", "n": "NaN"}
    assert log.stat().st_size > 200_000_000
    log.unlink()


def test_a_tasks_long_answer_is_kept_and_its_log_is_read_by_the_line(repo):
    repo.agent(task="seq 900; echo '{\"found\": 3}'")
    repo.settings()

    task = repo.json("task", "run", "Count.", "--foreground")["task_id"]

    shown = repo.mission("task", "logs", task, "--tail", "3").stdout.splitlines()
    assert [line.split(" ", 1)[1] for line in shown] == ["899", "900", '{"found": 3}']
    assert repo.json("clean")["logs"] == 0
    Tasks(repo.path / ".git/mission").update(task, ended="2020-01-01T00:00:00.000Z")
    assert repo.json("clean")["logs"] == 1
    assert not (repo.path / ".git/mission/tasks" / task / "log.jsonl").exists()
    answer = (repo.path / ".git/mission/tasks" / task / "answer.txt").read_text()
    assert answer.split("\n") == [*map(str, range(1, 901)), '{"found": 3}']


def peak_memory(pid):
    if sys.platform != "linux":
        return psutil.Process(pid).memory_info().rss
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024


def test_a_shell_is_ended_before_it_can_go_on_from_its_ended_child(tmp_path):
    many = "for n in $(seq 100); do sleep 60 & done"
    with subprocess.Popen(["sh", "-c", f"{many}; sleep 61; : >went-on"], cwd=tmp_path) as shell:
        root = psutil.Process(shell.pid)
        awaited = until(lambda: [p for p in root.children() if p.cmdline() == ["sleep", "61"]])
        processes.end([*awaited, *root.children(), root], shell)

    assert not (tmp_path / "went-on").exists()
