"""Missions on a real Dask scheduler with real worker processes."""

import random
import signal
import socket
import sys

import pytest
import real
from dask_cluster import Cluster
from harness import alive, feature, script, until

pytest.importorskip("distributed")

# Stays at work until the file $T/go exists, after saying where it is.
LINGER = """
[ -e "$T/go" ] || { echo half >half.txt; echo "thinking about $F"; echo $WHERE $$ >"$T/at.$F"; }
await go; build
"""


def whereabouts(repo, name):
    """The worker and the process id of a lingering agent."""
    file = repo.folder / f"at.{name}"
    run = repo.machine.started[-1]
    until(
        lambda: (file.exists() and file.read_text()) or run.poll() is not None, f"{name} to start"
    )
    assert file.exists(), run.stdout.read()
    where, pid = file.read_text().split()
    file.unlink()
    return where, int(pid)


def ended(run):
    output = run.communicate(timeout=120)[0]
    assert "Traceback" not in output, output
    return run.returncode, output


def history(repo, name):
    return [attempt["result"] for attempt in repo.json("show", name)["history"]]


def size(folder):
    return sum(path.stat().st_size for path in folder.glob("state/clones/*/.git/objects/*/*"))


def test_a_mission_is_built_checked_and_validated_on_workers_that_have_their_agents(repo):
    cluster = Cluster(repo).add("east", "west", SERVICE_TOKEN="the-workers-own-login")
    (repo.path / "big").write_bytes(random.Random(1).randbytes(9 << 20))
    repo.git("add", "big")
    repo.commit({".gitignore": ".env\n", "tools/more": "from beside it"})
    repo.git("tag", "-am", "One", "v1")
    repo.write({".env": "PASSWORD=copied-secret\n"})
    worker = """
        { env; cat .env "${0%/*}/more"; git describe; } >"$T/seen.$F"
        [ $F = a ] && { echo key >id_rsa; head -c 9500000 /dev/urandom >large; }
        echo $WHERE >$F.txt; git add $F.txt; git commit -qm Mine; ok "Used $SERVICE_TOKEN in $PWD."
    """
    bot = repo.agent(worker, scrutiny='[ "$WHERE" ] && git cat-file -e HEAD:d.txt && ok')
    script(repo.path / "tools/bot", bot.read_text())
    script(cluster.home("west") / "bin/rare", bot.read_text())
    personal = "agents: {bot: {env: {%s}}}"
    script(repo.machine.home / ".config/gitmission/config.yaml", personal % "MINE: personal-value")
    for name in cluster.workers:
        script(cluster.home(name) / ".config/gitmission/config.yaml", personal % "MINE: theirs")
    env = {"MODE": "fast", "API_KEY": "secret-setting"}
    agents = {"bot": {"command": "./tools/bot", "env": env}, "rare": {"command": "rare"}}
    repo.settings(agents=agents, copy=[".env"], limits={"attempts": 1})
    repo.create(
        "a",
        feature("b", needs=["a"], agent="rare"),
        feature("c", agent="rare", verify=["echo $SERVICE_TOKEN; false"]),
        checks=['[ "$WHERE" ] && grep -q PASSWORD .env'],
    )

    done = repo.mission("run", "--cluster", cluster.address, env={"OURS": "our-value"}, code=1)

    assert repo.features() == {"a": "done", "b": "done", "c": "failed"}
    assert repo.git("show", "mission/m:b.txt", "mission-work/m/c:c.txt") == "west\nwest"
    assert repo.git("cat-file", "-s", "mission/m:large") == "9500000"
    seen = (repo.folder / "seen.a").read_text()
    for expected in "MODE=fast", "MINE=theirs", "copied-secret", "from beside itv1":
        assert expected in seen
    for private in "our-value", "personal-value", "secret-setting":
        assert private not in seen
    assert "agents.bot.env.API_KEY" in done.stderr
    shared = repo.git("log", "-p", "missions") + repo.git("log", "mission/m")
    assert "Used *** in <worktrees>" in shared
    assert "own-login" not in shared
    (kept,) = repo.folder.glob("*/state/clones/*/.git/mission/kept/*/id_rsa")
    assert f"{kept.parent} on tcp://127.0.0.1:" in done.stderr
    assert not (repo.folder / "state").exists() or not [*repo.folder.glob("state/*/*-1")]
    until(lambda: not [*repo.folder.glob("*/state/**/.env")], "the copies to be removed")

    before = size(cluster.home("west"))
    repo.create(feature("d", agent="rare"), id="next", validators=["scrutiny"])
    repo.mission("run", "next", "--cluster", cluster.address)

    assert repo.calls("scrutiny") and repo.status("next")["state"] == "complete"
    assert size(cluster.home("west")) - before < 100_000
    assert "refs/mission-bundle" not in repo.git("for-each-ref")
    repo.git("fsck", "--connectivity-only")


def test_agents_on_workers_are_followed_stopped_and_limited(repo):
    cluster = Cluster(repo).add("east", threads=2)
    repo.agent(LINGER)
    repo.create("a", "b", "waiting", "last")
    run = repo.start("run", "--cluster", cluster.address, "-j", "2")
    (_, first), (_, second) = whereabouts(repo, "a"), whereabouts(repo, "b")

    def activity():
        found = repo.status()["features"][0]["activity"]
        return found["action"] == "thinking about a" and found

    task = until(activity, "the live view")["task"]
    assert "thinking about a" in repo.mission("task", "logs", task).stdout
    repo.mission("task", "kill", task)
    until(lambda: not alive(first), "the killed agent to end")
    _, third = whereabouts(repo, "waiting")
    assert alive(second)
    repo.mission("pause", "--now")

    assert ended(run)[0] == 3
    assert not alive(second) and not alive(third)
    assert repo.git("show", "mission-work/m/b:half.txt") == "half"

    repo.agent("[ $F = b ] && sleep 60; build; echo 'cost_usd: 2' >>$GIT_MISSION_HANDOFF")
    repo.settings(limits={"timeout": 1.5, "attempts": 1})
    repo.mission("retry", "a")
    done = repo.mission(
        "run", "--cluster", cluster.address, "-j", "1", "--budget-usd", "3", code=None
    )

    assert "limits.timeout" in done.stderr
    assert repo.status()["usage"]["cost_usd"] == 4
    assert "the budget of $3 is spent" in done.stdout


def test_a_lost_worker_costs_no_attempt_and_its_agent_ends(repo):
    cluster = Cluster(repo).add("east", "west", "north")
    once = 'mkdir "{0}/{1}.began" && echo $WHERE $$ >"{0}/at.{1}" && sleep 200; true'
    repo.agent(once.format(repo.folder, "a") + "; build")
    repo.settings(limits={"attempts": 1})
    repo.create(feature("a", verify=[once.format(repo.folder, "check")]))
    run = repo.start("run", "--cluster", cluster.address)

    for doing in "a", "check":
        where, pid = whereabouts(repo, doing)
        cluster.workers[where].kill()
        until(lambda pid=pid: not alive(pid), "the orphan to end")

    status, output = ended(run)
    assert status == 0, output
    assert history(repo, "a") == ["stopped", "landed"]
    assert repo.status()["features"][0]["attempts"] == 1


def test_a_result_from_a_worker_that_was_given_up_does_not_land_again(repo):
    cluster = Cluster(repo).add("east", "west")
    repo.agent(LINGER)
    repo.create("a")
    run = repo.start("run", "--cluster", cluster.address)
    where, pid = whereabouts(repo, "a")
    cluster.workers[where].send_signal(signal.SIGSTOP)
    try:
        (repo.folder / "go").touch()
        until(lambda: not alive(pid), "the first agent to finish")
        evict = f"""if True:
            from distributed import Client
            async def evict(dask_scheduler):
                address = dask_scheduler.aliases["{where}"]
                await dask_scheduler.remove_worker(address, stimulus_id="silent")
            Client("{cluster.address}").run_on_scheduler(evict)
        """
        repo.run(sys.executable, "-c", evict)
        until(lambda: len(repo.calls()) == 2, "the second agent")
    finally:
        cluster.workers[where].send_signal(signal.SIGCONT)

    assert ended(run)[0] == 0
    assert history(repo, "a") == ["stopped", "landed"]
    assert repo.git("rev-list", "--count", "main..mission/m") == "1"


def test_a_lost_scheduler_pauses_the_mission_which_goes_on_here(repo):
    cluster = Cluster(repo, tls=True).add("east")
    repo.agent(f"[ $F = a ] && build && exit; {LINGER}")
    repo.create("a", feature("b", needs=["a"]))
    run = repo.start("run", "--cluster", cluster.address)
    _, pid = whereabouts(repo, "b")

    cluster.scheduler.kill()

    assert ended(run)[0] == 3
    assert repo.status()["reason"] == f"the scheduler at {cluster.address} was lost"
    until(lambda: not alive(pid), "the agent to end")
    (repo.folder / "go").touch()
    repo.mission("run")
    assert repo.calls() == ["a", "b", "b"]
    assert history(repo, "b") == ["stopped", "landed"]


def test_a_killed_runs_work_is_fetched_by_the_next_which_pauses_without_workers(machine):
    source = machine.repo("source", "--object-format=sha256")
    source.commit({"README": "More history.\n"})
    source.git("clone", "-q", "--depth=1", f"file://{source.path}", "../repo")
    repo = type(source)(machine, machine.folder / "repo")
    cluster = Cluster(repo).add("east")
    repo.agent(f'[ $F = b ] && rm -f "$T/go"; {LINGER}')
    repo.create("a", feature("b", needs=["a"]))
    run = repo.start("run", "--cluster", cluster.address)
    _, pid = whereabouts(repo, "a")

    run.kill()

    until(lambda: not alive(pid), "the agent to end")
    (repo.folder / "go").touch()
    repo.env["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "2s"
    run = repo.start("run", "--cluster", cluster.address)
    whereabouts(repo, "b")
    assert {"half.txt", "a.txt"} <= set(repo.files())

    cluster.workers["east"].kill()
    assert ended(run)[0] == 3
    assert repo.status()["reason"].endswith("has no worker with bot left")


def test_a_cluster_that_cannot_be_used_is_refused_before_anything_changes(repo):
    repo.settings(agents={"rare": {"command": "rare"}})
    repo.create("a")
    record = repo.git("rev-parse", "missions")
    cluster = Cluster(repo).add("east")

    def refusal(*more, address=cluster.address, **how):
        done = repo.mission("run", "--cluster", address, *more, code=None, **how)
        assert done.returncode in (1, 2) and repo.git("rev-parse", "missions") == record
        return done.stderr

    assert "No worker of the cluster has the agent rare" in refusal("--agent", "rare")

    script(repo.folder / "old/gitmission/__init__.py", "__version__ = '0.0.1'")
    cluster.add("west", PYTHONPATH=repo.folder / "old")
    assert "has gitmission 0.0.1, and this machine has gitmission" in refusal()

    script(repo.folder / "bare/distributed.py", "import no_such_dependency")
    assert "gitmission[cluster]" in refusal(env={"PYTHONPATH": str(repo.folder / "bare")})

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in refusal(address=address)

    assert "has no address" in refusal(address="")

    repo.commit({".gitattributes": "*.bin filter=lfs\n"})
    assert "uses Git LFS" in refusal()


def test_secrets_leave_this_machine_only_over_tls(repo):
    real.isolate(repo, "sleep", "600", address="10.0.0.5")
    repo.write({".env": "PASSWORD=copied-secret\n"})
    repo.settings(agents={"paid": {"command": "paid --api-key=in-the-command"}}, copy=[".env"])
    repo.create(feature("a", verify=['[ "$WHERE" ] && grep -q PASSWORD .env']))

    refused = repo.mission("run", "--cluster", "tcp://10.0.0.5:8786", code=2).stderr
    assert "is not encrypted" in refused and ".env" in refused and "agent paid" in refused

    cluster = Cluster(repo, "10.0.0.5", tls=True).add("east")
    assert cluster.address.startswith("tls://10.0.0.5:")
    started = repo.json("run", "--cluster", cluster.address, "--background")
    repo.mission("task", "wait", started["task_id"])
    assert repo.features() == {"a": "done"}


def test_the_real_claude_uses_the_workers_login_and_resumes_its_session_there(repo):
    model = real.Model(repo, "claude")
    theirs, repo.env = repo.env, dict(repo.machine.env)
    login = {key: value for key, value in theirs.items() if key.startswith(("ANTH", "CLAUDE"))}
    cluster = Cluster(repo).add("east", PATH=theirs["PATH"], **login)
    work = "echo x >>a.txt; printf 'outcome: success\\nsummary: Did.\\n' >$GIT_MISSION_HANDOFF"
    model.script([{"match": "handoff", "steps": [{"shell": work}, {"say": "Done."}]}])
    repo.settings(default_agent="claude")
    repo.create(feature("a", verify=["[ $(wc -l <a.txt) = 2 ]"]))

    repo.mission("run", "--cluster", cluster.address)

    first, second = repo.json("show", "a")["history"]
    assert (first["result"], second["result"]) == ("failed", "landed")
    assert first["session"] and first["session"] == second["session"]
    assert repo.status()["usage"]["output_tokens"] > 0
