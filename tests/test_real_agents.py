"""The four real agent CLIs, with the scripted model behind them."""

import json
import time

import pytest
import real
from harness import feature, until

AGENTS = ["claude", "codex", "opencode", "gemini"]
REPORT = "echo '{outcome: success, summary: Done.}' >$GIT_MISSION_HANDOFF"


def rule(match, *commands):
    return {"match": match, "steps": [*({"shell": c} for c in commands), {"say": "All done."}]}


def events(repo, task):
    log = repo.path / ".git/mission/tasks" / task / "log.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()]


def history(repo, name):
    return repo.json("show", name)["history"]


def test_all_four_build_side_by_side_go_on_in_their_sessions_and_are_validated_by_another(repo):
    model = real.Model(repo, *AGENTS)
    model.script(
        [
            rule("validator of the milestone", REPORT),
            rule("attempt was sent back", f"touch $GIT_MISSION_FEATURE.ok; {REPORT}"),
            *(rule(f"Build {a}.", f"echo {a} >{a}.txt; {REPORT}") for a in AGENTS),
        ]
    )
    repo.settings(roles={"scrutiny": "codex", "user-testing": "claude"})
    features = (feature(a, agent=a, verify=[f"test -f {a}.ok"]) for a in AGENTS)
    repo.create(*features, validators=["scrutiny", "user-testing"])

    progress = repo.mission("run").stderr

    assert progress.partition("sent back")[0].count("attempt 1") == 4
    assert {f"{a}.{end}" for a in AGENTS for end in ("txt", "ok")} <= set(repo.files())
    status = repo.status()
    assert [f["agent"] for f in status["features"]] == [*AGENTS, "codex", "claude"]
    assert (status["usage"]["input_tokens"], status["usage"]["output_tokens"]) == (2000, 400)
    for agent in AGENTS:
        first, second = history(repo, agent)
        assert first["session"] == second["session"] is not None
        assert first["usage"] == second["usage"]
        assert (first["usage"]["cost_usd"] is None) == (agent in ("codex", "gemini"))
        assert not first["bypass"]
        told = {event["type"]: event for event in events(repo, first["task"])}
        assert f"echo {agent}" in told["action"]["text"]
        assert f"echo {agent}" in json.dumps(told["action"]["raw"])
        assert (told["session"]["text"], told["text"]["text"]) == (first["session"], "All done.")
        assert "done" in told


def test_a_refused_login_pauses_and_costs_no_attempt(repo):
    real.Model(repo, *AGENTS).script([{"match": "Build", "steps": [{"status": 401}]}])
    repo.create(*(feature(agent, agent=agent) for agent in AGENTS))

    done = repo.mission("run", code=3)

    assert "cannot log in (log in with `" in done.stdout
    assert [(f["status"], f["attempts"]) for f in repo.status()["features"]] == [("pending", 0)] * 4
    for agent in AGENTS:
        (attempt,) = history(repo, agent)
        assert attempt["result"] == "unavailable"
        assert "401" in attempt["reason"]


def impatient(repo):
    """Have the CLIs give up after a try or two, where they would go on for minutes."""
    repo.env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    path = repo.machine.home / ".gemini/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"general": {"maxAttempts": 1}}))
    return {"status": 429, "headers": {"retry-after-ms": "1"}}


def used_up(repo):
    """A subscription's limit, in the words that each CLI's provider has for it."""
    repo.env |= {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
    return {
        "status": 429,
        "code": "usage_limit_reached",
        "message": "You have exhausted your daily quota. Your quota will reset after 2h0m0s.",
        "headers": {
            "retry-after": "7200",
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": str(int(time.time()) + 7200),
        },
    }


@pytest.mark.parametrize(
    ("refusal", "know_the_reset"), [(impatient, []), (used_up, ["claude", "opencode", "gemini"])]
)
def test_a_limit_moves_the_work_to_the_next_agent(repo, refusal, know_the_reset):
    model = real.Model(repo, *AGENTS)
    model.script([{"match": "Build", "steps": [refusal(repo)]}])
    repo.settings(roles={"worker": [*AGENTS, "bot"]}, limits={"attempts": 1})
    repo.create("a")

    progress = repo.mission("run").stderr

    outcomes = [(attempt["agent"], attempt["result"]) for attempt in history(repo, "a")]
    assert outcomes == [*((agent, "unavailable") for agent in AGENTS), ("bot", "landed")]
    assert [a for a in AGENTS if f"{a} has reached a usage limit" in progress] == AGENTS
    assert [a for a in AGENTS if f"{a} has reached a usage limit (it" in progress] == know_the_reset


def test_an_overloaded_provider_and_an_unknown_model_cost_no_attempt(repo):
    model = real.Model(repo, "claude")
    repo.env["CLAUDE_CODE_MAX_RETRIES"] = "1"
    repo.settings(roles={"worker": ["claude", "bot"]}, limits={"attempts": 1})
    repo.create("a")

    model.script([{"match": "Build", "steps": [{"status": 404}]}])
    assert "Correct the settings" in repo.mission("run", code=1).stderr
    model.script([{"match": "Build", "steps": [{"status": 529}]}])
    assert "claude gets no answer from its provider" in repo.mission("run").stderr


def test_the_budget_stops_claude_midway_and_a_higher_one_goes_on_in_its_session(repo):
    model = real.Model(repo, "claude")
    model.script([rule("Build a.", "touch half", "true", "true", "true", REPORT)])
    repo.settings(default_agent="claude", limits={"attempts": 1})
    repo.create("a")

    assert "--budget-usd N" in repo.mission("run", "--budget-usd", "0.001", code=3).stdout
    model.script([rule("Build a.", f"touch {repo.folder}/in; sleep 600")])
    runner = repo.start("run")
    until((repo.folder / "in").exists)
    runner.terminate()
    assert runner.wait() == 3
    model.script([rule("Build a.", REPORT)])
    spent = repo.status()["usage"]["cost_usd"]
    repo.mission("run", "--budget-usd", spent * 2.1)

    first, cut_short, second = history(repo, "a")
    assert (first["result"], second["result"]) == ("stopped", "landed")
    assert cut_short["usage"]["cost_usd"] == first["usage"]["cost_usd"] / 2
    assert first["session"] == second["session"]
    assert "half" in repo.files()


def test_a_wrong_flag_costs_no_attempt_and_a_lost_session_is_started_afresh(repo):
    agent = "claude"
    model = real.Model(repo, agent)
    model.script([rule("Build a.", "touch a")])
    repo.settings(default_agent=agent, agents={agent: {"args": ["--no-such-flag"]}})
    repo.create("a")
    assert "--no-such-flag" in repo.mission("run", code=1).stderr
    assert repo.status()["features"][0]["attempts"] == 0

    repo.settings(default_agent=agent, limits={"attempts": 1})
    repo.mission("run", code=1)
    for session in repo.machine.home.rglob(f"*{history(repo, 'a')[-1]['session']}.jsonl"):
        session.unlink()
    model.script([rule("Build a.", REPORT)])
    repo.mission("retry", "a")
    repo.mission("run")

    _, lost, fresh = history(repo, "a")
    assert lost["session"] != fresh["session"]
