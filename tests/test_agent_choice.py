"""Which agent runs, and what it is given."""

import json

from harness import feature, script

PLUGIN = """
from gitmission.agents.protocol import Agent, Event, Invocation
from gitmission.model.record import Usage

class Parrot(Agent):
    program = "sh"

    def headless(self, launch):
        script = 'echo "$0"; exec "$1"'
        return Invocation([self.program, "-c", script, '{"words": 7}', *launch.choices()])

    def read(self, event):
        yield Event("usage", usage=Usage(output_tokens=event["words"]))
        raise KeyError("a field that this version lacks")
"""


def test_the_feature_comes_before_the_flag_the_role_and_the_default(repo):
    bot = {"command": str(repo.agent())}
    agents = dict.fromkeys(("own", "flag", "role"), bot)
    repo.settings(agents=agents, roles={"worker": ["codex", "role"]})
    for name, flags, expected in [
        ("m", ["--agent", "flag"], ["own", "flag", "flag"]),
        ("n", [], ["own", "role", "bot"]),
    ]:
        repo.create(feature("a", agent="own"), "b", id=name, validators=["scrutiny"])
        done = repo.mission("run", name, *flags)
        assert [f["agent"] for f in repo.status(name)["features"]] == expected
    assert "codex is not installed, so it is passed over" in done.stderr


def test_with_no_usable_agent_nothing_changes(repo):
    repo.create("a")
    repo.commit({"later": "The base moves on.\n"})
    before = repo.git("for-each-ref")
    for settings, flags, told in [
        ({}, [], "npm install -g @anthropic-ai/claude-code"),
        ({}, ["--agent", "gemini"], "npm install -g @google/gemini-cli"),
        ({}, ["--agent", "gemni"], "did you mean 'gemini'"),
        ({"agents": {"mine": {"command": "no-such-program -x"}}}, [], "no-such-program"),
        ({"agents": {"mine": {"command": "./README"}}}, [], "make it executable: ./README"),
    ]:
        repo.write({".gitmission.yaml": json.dumps(settings)})
        assert told in repo.mission("run", *flags, code=2).stderr
    assert repo.git("for-each-ref") == before
    assert not (repo.folder / "state").exists()
    assert not (repo.path / ".git/mission/tasks").exists()

    repo.settings(agents={"bot": {"command": "./not-there"}}, setup=["true"])
    assert "the agent did not start" in repo.mission("run", code=1).stderr
    assert repo.status()["features"][0]["attempts"] == 0


def test_an_installed_package_adds_an_agent(repo):
    site = repo.folder / "site"
    script(site / "parrot.py", PLUGIN)
    script(
        site / "parrot-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: parrot\nVersion: 1\n"
    )
    points = "[gitmission.agents]\nparrot = parrot:Parrot\ndodo = parrot:Dodo\n"
    script(site / "parrot-1.dist-info/entry_points.txt", points)
    repo.env["PYTHONPATH"] = str(site)
    repo.settings(agents={"parrot": {"args": [str(repo.folder / "bot")]}})
    repo.create("a")

    assert "(parrot:Dodo) is broken" in repo.mission("run", "--agent", "dodo", code=2).stderr
    repo.mission("run", "--agent", "parrot")

    assert repo.status()["usage"] == {"cost_usd": None, "input_tokens": None, "output_tokens": 7}


def test_a_key_is_never_loaded_unasked_and_an_inherited_one_is_named_and_can_be_withheld(repo):
    bot = repo.agent('echo "$F ${ANTHROPIC_API_KEY:-unset}" >>$T/seen; build')
    repo.write({".env": "ANTHROPIC_API_KEY=from-the-file\n"})
    careful = {"command": str(bot), "withhold": "ANTHROPIC_API_KEY"}
    repo.settings(agents={"careful": careful}, jobs=1)
    repo.create("a")
    assert "ANTHROPIC_API_KEY" not in repo.mission("run").output

    repo.create("b", feature("c", agent="careful"), id="n")
    done = repo.mission("run", "n", env={"ANTHROPIC_API_KEY": "from-the-shell"})

    assert "bot inherits ANTHROPIC_API_KEY" in done.stderr.partition("started")[0]
    assert "careful inherits" not in done.stderr
    assert "from-the-shell" not in done.output
    assert (repo.folder / "seen").read_text() == "a unset\nb from-the-shell\nc unset\n"


def test_permission_checks_are_off_only_by_a_setting_that_the_record_shows(repo):
    bypass = {
        "claude": "--dangerously-skip-permissions",
        "codex": "--dangerously-bypass-approvals-and-sandbox",
        "gemini": "yolo",
    }
    names = [*bypass, "opencode"]
    for name in names:
        noting = f'echo "$@ $OPENCODE_PERMISSION" >{repo.folder}/$GIT_MISSION_FEATURE.argv'
        script(repo.folder / "bin" / name, f"#!/bin/sh\n{noting}\nexec {repo.folder}/bot\n")
    repo.env["PATH"] = f"{repo.folder / 'bin'}:{repo.env['PATH']}"
    repo.env["OPENCODE_PERMISSION"] = '{"webfetch": "deny"}'
    (repo.machine.home / ".gemini/policies").mkdir(parents=True)
    repo.settings(agents={f"free-{name}": {"type": name, "bypass": True} for name in names})
    repo.create(*(feature(agent, agent=agent) for n in names for agent in (n, f"free-{n}")))

    repo.mission("run")

    argv = {path.stem: path.read_text() for path in repo.folder.glob("*.argv")}
    for name, flag in bypass.items():
        assert (flag in argv[name], flag in argv[f"free-{name}"]) == (False, True)
    assert '{"external_directory": "deny", "webfetch": "deny"}' in argv["opencode"]
    assert "external_directory" not in argv["free-opencode"]
    assert "home/.gemini/policies" in argv["gemini"]
    assert "with its permission checks off" in repo.mission("show", "free-codex").stdout
