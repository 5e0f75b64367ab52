"""What `install` adds, inside the real agent CLIs. The model is scripted."""

import json

import pytest
from harness import feature
from real import Model

TOOL = {
    "claude": "mcp__git-mission__{}",
    "opencode": "git-mission_{}",
    "codex": "mcp__git_mission.{}",
    "gemini": "mcp_git-mission_{}",
}
BACKGROUND = {"default_mode_by_agent_type": {"subagent": "background"}}


def prepared(repo, host, *options):
    model = Model(repo, host)
    # OpenCode fetches its plugin types for a project that has a .opencode folder.
    repo.env["npm_config_offline"] = "true"
    repo.mission("install", *options)
    return model


def ask(repo, host, prompt, command=None):
    if host == "claude":
        allowed = ("--allowedTools", "mcp__git-mission", "Bash")
        return repo.run(
            "claude", "-p", *allowed, stdin=f"/{command} {prompt}" if command else prompt
        )
    named = ("--command", command) if command else ()
    return repo.run("opencode", "run", "--dir", repo.path, *named, prompt)


def call(host, tool, **arguments):
    return {"tool": TOOL[host].format(tool), "input": arguments}


def last_heard(model):
    return json.dumps(model.requests()[-1]["body"])


@pytest.mark.parametrize("host", ["claude", "opencode"])
def test_slash_mission_creates_runs_and_completes_a_mission(repo, host):
    repo.settings(validators=["scrutiny"])
    model = prepared(repo, host)
    steps = [
        call(host, "mission_create", title="Greet", features=[feature("a", verify=["cat a.txt"])]),
        call(host, "mission_start"),
        call(host, "mission_status", wait_seconds=50),
        call(host, "mission_complete"),
        {"say": "It is complete."},
    ]
    model.script([{"match": "done as a git mission", "steps": steps}])

    assert "It is complete." in ask(repo, host, "Greet people", "mission").stdout

    heard = last_heard(model)
    for text in (
        "Greet people",
        "git mission merge greet",
        "mission-validator",
        "mission-orchestration",
    ):
        assert text in heard
    assert repo.status()["state"] == "complete"
    assert "a.txt" in repo.files("mission/greet")


@pytest.mark.parametrize("host", ["codex", "gemini"])
def test_the_mission_command_reaches_the_tools(repo, host):
    repo.create(title="Seen through MCP")
    model = prepared(repo, host)
    its_own = {"wait_for_previous": True} if host == "gemini" else {}
    steps = [call(host, "mission_list", **its_own), {"say": "Listed."}]
    model.script([{"match": "done as a git mission", "steps": steps}])

    if host == "codex":
        # Codex offers a server's tools once it is up, and waits for that only if told to.
        config = repo.path / ".codex/config.toml"
        config.write_text(f"{config.read_text()}required = true\n")
        repo.run("codex", "exec", "--trust", "--json", "-", stdin="$mission")
    else:
        trusted = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        repo.run("gemini", "--approval-mode", "yolo", "-p", "/mission", env=trusted)

    assert "Seen through MCP" in last_heard(model)


@pytest.mark.parametrize(("host", "tool"), [("claude", "Agent"), ("opencode", "task")])
def test_an_intercepted_subagent_runs_in_the_background_and_reports_back(repo, host, tool, request):
    request.addfinalizer((repo.path / "go").touch)  # a task would outlive a failed test
    repo.agent(task='await repo/go; echo "The notes say: $(cat notes)"; touch made')
    repo.settings(policy=BACKGROUND)
    repo.write({"notes": "not committed"})
    model = prepared(repo, host, "--intercept")
    job = {"description": "Read", "prompt": "Read the notes.", "subagent_type": "general"}
    steps = [{"tool": tool, "input": job}, {"shell": "touch go"}]
    # `opencode run` ends with its turn, so this one stays at work until the result is there.
    steps += [{"shell": "sleep 0.5"}] * 100 if host == "opencode" else [{"say": "Meanwhile."}]
    model.script(
        [
            {"match": "The notes say: not committed", "steps": [{"say": "Got the result."}]},
            {"match": "Delegate", "steps": steps},
        ]
    )

    assert "Got the result." in ask(repo, host, "Delegate").stdout

    (task,) = repo.json("task", "list")
    assert (task["name"], task["status"]) == ("general", "completed")
    assert "now runs in the background" in last_heard(model)
    assert "made" in repo.files(task["branch"])
    assert not (repo.path / "made").exists()
