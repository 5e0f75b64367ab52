"""Single agent jobs, the background, the policy, and being told that work has ended."""

import json
import os
import pty
import signal
import subprocess

import pytest
from harness import alive, until

from gitmission.local import logs
from gitmission.local.tasks import Tasks
from gitmission.model.settings import Policy
from gitmission.rules.policy import mode

WAITS = 'echo half >half.txt; echo $$ >"$T/pid"; echo waiting; touch "$T/began"; await go'


def start(repo, *args):
    started = json.loads(repo.mission(*args, "--background").stdout)
    assert started == {"task_id": started["task_id"], "status": "running"}
    return started["task_id"]


def began(repo):
    until((repo.folder / "began").exists, "the agent")
    (repo.folder / "began").unlink()
    return int((repo.folder / "pid").read_text())


def ids(repo, *filters):
    return [task["task_id"] for task in repo.json("task", "list", *filters)]


def test_a_task_keeps_its_changes_on_a_branch_and_may_start_from_a_snapshot(repo):
    repo.agent(
        task="grep -q change $T/prompts/.1 && echo new >new.txt; cat README; seq 900; ls -A >$T/saw"
    )
    repo.settings()
    repo.write({"README": "Staged.\n"})
    repo.git("add", "README")
    repo.write({"README": "Edited.\n", "draft.txt": "x", ".env": "TOKEN=1"})
    index = (repo.path / ".git/index").read_bytes()

    changed = repo.json("task", "run", "-", stdin="change it")
    looked = repo.json("task", "run", "look", "--snapshot")

    assert changed["result"].split("\n") == ["A project.", *map(str, range(1, 901))]
    assert repo.git("diff", "--name-only", "main", changed["branch"]) == "new.txt"
    assert looked["result"].startswith("Edited.") and "branch" not in looked
    assert {"draft.txt", ".env"} & set((repo.folder / "saw").read_text().split()) == {"draft.txt"}
    assert repo.git("branch", "--format=%(refname:short)").split() == ["main", changed["branch"]]
    assert (repo.path / ".git/index").read_bytes() == index
    assert "no agent 'nobody'" in repo.mission("task", "run", "x", "--agent=nobody", code=2).stderr
    repo.agent(task="echo Stuck.; exit 7")
    assert "exited with status 7. Stuck." in repo.mission("task", "run", "x", code=1).stdout


def test_a_background_task_is_listed_read_killed_and_keeps_its_work(repo):
    repo.agent(task=f'grep -q fail "$T/prompts/.1" && {{ echo it broke; exit 4; }}; {WAITS}')
    repo.settings()
    failed = repo.json("task", "run", "fail", code=1)["task_id"]
    task = start(repo, "task", "run", "wait", "--name", "Researcher")
    agent = began(repo)
    following = repo.start("task", "logs", task, "--follow")

    assert following.stdout.readline().endswith(" waiting\n")
    assert ids(repo, "--since", "1h") == [failed, task]
    assert ids(repo, "--status", "running") == ids(repo, "--agent", "search") == [task]
    assert ids(repo, "--since", "2999-01-01") == []
    assert "neither a date" in repo.mission("task", "list", "--since", "soon", code=2).stderr
    assert repo.json("task", "wait", task[:7], "--timeout", "0", code=3)["status"] == "running"
    assert repo.json("task", "logs", task, "--tail", "1")["text"] == "waiting"

    killed = repo.json("task", "kill", task)

    assert killed["status"] == "killed" and not alive(agent)
    assert "half.txt" in repo.files(killed["branch"])
    assert following.wait(60) == 0
    listed = repo.mission("task", "list", "--no-color")
    assert "it broke" in listed.stdout and listed.stderr == ""


def test_a_task_whose_process_died_loses_its_agent_and_kill_keeps_its_work(repo):
    repo.agent(task=WAITS)
    repo.settings()
    task = start(repo, "task", "run", "wait")
    agent, supervisor = began(repo), repo.json("task", "show", task)["pid"]
    os.kill(supervisor, signal.SIGKILL)
    until(lambda: not alive(supervisor) and not alive(agent))
    with subprocess.Popen(["sleep", "60"]) as stranger:  # it has come by the same id
        Tasks(repo.path / ".git/mission").update(task, pid=stranger.pid)

        listed = repo.mission("task", "list", "--status", "error")
        killed = repo.json("task", "kill", task)

        assert stranger.poll() is None
        stranger.kill()
    assert task in listed.stdout and "its runner died" in listed.stderr
    assert "half.txt" in repo.files(killed["branch"])


def test_a_background_run_is_the_only_one_and_its_end_is_announced_once(repo):
    repo.env["API_TOKEN"] = "hunter2hunter2"
    repo.agent(f"{WAITS}; build", task="echo the token is $API_TOKEN")
    repo.settings(notify=f"cat >>{repo.folder}/told; exit 1")
    repo.create("a")
    assert "no agent" in repo.mission("run", "--background", "--agent=x", code=2).stderr

    run = start(repo, "run")

    assert repo.status()["state"] == "running"
    began(repo)
    shown = repo.json("task", "show", run)
    assert os.getsid(shown["pid"]) != os.getsid(0)
    assert f"as task {run} in process {shown['pid']}" in repo.mission("run", code=1).stderr
    (repo.folder / "go").touch()
    until(lambda: not alive(shown["pid"]))
    assert "m is complete" in repo.mission("list").stderr
    assert repo.mission("list").stderr == ""
    assert [task["role"] for task in repo.json("task", "list")] == ["run", "worker"]
    assert "land a" in repo.mission("task", "logs", run).stdout
    assert "notify exited with 1" in repo.mission("task", "run", "tell").stderr
    ran, told = map(json.loads, (repo.folder / "told").read_text().splitlines())
    assert (ran["event"], ran["mission"], ran["next"]) == ("finished", "m", "git mission merge m")
    assert (told["event"], told["summary"]) == ("finished", "the token is ***")


def test_watching_follows_a_run_to_its_end(repo):
    repo.agent(f"{WAITS}; build")
    repo.create("a")
    start(repo, "run")
    began(repo)
    watcher = repo.start("status", "--watch", "--json")

    first = json.loads(watcher.stdout.readline())
    (repo.folder / "go").touch()

    assert first["state"] == "running"
    assert json.loads(watcher.stdout.read().splitlines()[-1])["state"] == "complete"


@pytest.mark.parametrize(
    ("name", "role", "expected"),
    [
        ("reader", "task", "background"),
        ("other", "task", "ask"),
        ("reader", "worker", "background"),
        ("other", "worker", "foreground"),
    ],
)
def test_the_policy_goes_by_name_then_by_type(name, role, expected):
    policy = Policy(
        default_mode_by_agent_name={"reader": "background"},
        default_mode_by_agent_type={"subagent": "ask"},
    )
    assert mode(policy, name, role) == expected


def test_the_users_policy_file_lies_beneath_the_settings_and_the_flags(repo):
    repo.agent(task="true")
    repo.settings(policy={"default_mode_by_agent_name": {"ours": "ask"}})
    file = repo.machine.home / ".config/bg-subagents/policy.jsonc"
    file.parent.mkdir(parents=True)
    file.write_bytes(
        b'\xef\xbb\xbf{"$schema": "https://example.com/p.json", // a comment\r\n"history": {},'
        b'"default_mode_by_agent_name": {"bot": "background", /* b */ "ours": "background",},}'
    )

    def status(*args):
        return repo.json("task", "run", "x", *args)["status"]

    started = repo.json("task", "run", "x", env={"XDG_CONFIG_HOME": str(repo.folder / "other")})
    assert started["status"] == "running"
    assert repo.json("task", "wait", started["task_id"])["status"] == "completed"
    assert status("--name", "ours") == status("--foreground") == "completed"
    faults = {
        "{\n,": "policy.jsonc:2",
        '{"timeoutMs": 1}': "jsonc: unknown key 'timeoutMs' (did you mean 'timeout_ms'?)",
        " " * 70_000: "limit of 64 KB",
    }
    for text, cause in faults.items():
        file.write_text(text)
        assert cause in repo.mission("task", "run", "x", code=2).stderr


@pytest.mark.parametrize(
    ("keys", "timeout", "status"), [(b"\x1b[B\r", 600_000, "running"), (b"", 100, "completed")]
)
def test_the_picker_takes_arrows_and_falls_to_the_foreground(repo, keys, timeout, status):
    repo.agent(task="true")
    repo.settings(policy={"default_mode_by_agent_type": {"subagent": "ask"}, "timeout_ms": timeout})
    keyboard, terminal = pty.openpty()
    argv = ["git-mission", "task", "run", "x", "--json"]
    with subprocess.Popen(
        argv, cwd=repo.path, env=repo.env, stdin=terminal, stderr=terminal, stdout=subprocess.PIPE
    ) as process:
        assert b"foreground" in os.read(keyboard, 1000)
        os.write(keyboard, keys)
        result = json.loads(process.stdout.read())
    os.close(keyboard), os.close(terminal)

    assert result["status"] == status
    repo.mission("task", "wait", result["task_id"])


def test_lines_that_a_crash_cut_short_spoil_no_others(tmp_path):
    tasks = Tasks(tmp_path)
    for name in "abc":
        tasks.start(name, "task", "bot", name)
        with (tasks.root / "index.jsonl").open("ab") as index:
            index.write(b'\n{"task_id": "a", "status": "kil\n\0\0\n{"task_id": "b"')
    tasks.finish("b", "completed")
    tasks.log("a").write_bytes(b"1\n2\n3\nunfinished")

    assert [task["status"] for task in tasks.current().values()] == ["error", "completed", "error"]
    for tail, expected in (None, b"1\n2\n3\n"), (9, b"1\n2\n3\n"), (2, b"2\n3\n"), (0, b""):
        assert b"".join(logs.lines(tasks.log("a"), tail, bool)) == expected


def test_a_long_history_lists_the_same_from_its_cache(tmp_path):
    tasks = Tasks(tmp_path)
    for number in range(60):
        tasks.start(f"t-{number}", "task", "bot", "t-0", summary="x" * 2000)
    tasks.stored()
    tasks.finish("t-0", "killed")

    assert list((tmp_path / "cache").iterdir())
    assert tasks.stored() == tasks.stored("t-") and tasks.stored()["t-0"]["status"] == "killed"
    (tasks.root / "index.jsonl").unlink()
    assert tasks.stored() == {}
