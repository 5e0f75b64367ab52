"""`install` lives with users' own files, and `uninstall` gives them back."""

import json
import tomllib

import json5
import pytest
from harness import script
from hypothesis import given
from hypothesis import strategies as st

from gitmission.agents.hosts import HOSTS
from gitmission.rules.config_files import with_entry, without_entry

THEIRS = {
    ".mcp.json": '\ufeff{\r\n\t"mcpServers": {\r\n\t\t"mine": {"command": "x"}\r\n\t}\r\n}\r\n',
    "opencode.jsonc": '// Mine.\n{\n  "mcp": { /* none yet */ },\n  "theme": "x", // dark\n}\n',
    ".codex/config.toml": '# Mine.\nmodel = "x"\n\n[mcp_servers.mine]  # keep\ncommand = "x"',
    ".claude/settings.json": '{"hooks": {"Stop": [{"hooks": []}], "PreToolUse": []}}',
    ".claude/commands/task.md": "My own /task.\n",
}


def everything(repo):
    paths = (p for p in repo.path.rglob("*") if ".git" not in p.relative_to(repo.path).parts)
    return {str(p.relative_to(repo.path)): p.is_file() and p.read_bytes() for p in paths}


def present(repo, *names):
    for name in names:
        script(repo.folder / "bin" / name, "#!/bin/sh\nexit 1\n")
    repo.env["PATH"] += f":{repo.folder / 'bin'}"


def test_it_merges_changes_nothing_the_second_time_and_comes_out_byte_for_byte(repo):
    present(repo, *HOSTS)
    repo.write(THEIRS)
    before = everything(repo)

    assert repo.json("install", "--intercept")["kept"] == [".claude/commands/task.md"]

    after = everything(repo)
    text = {name: after[name].decode("utf-8-sig") for name in THEIRS}
    assert list(json.loads(text[".mcp.json"])["mcpServers"]) == ["mine", "git-mission"]
    assert b"\n" not in after[".mcp.json"].replace(b"\r\n", b"")
    assert list(json5.loads(text["opencode.jsonc"])["mcp"]) == ["git-mission"]
    assert list(tomllib.loads(text[".codex/config.toml"])["mcp_servers"]) == ["mine", "git-mission"]
    assert len(json.loads(text[".claude/settings.json"])["hooks"]["Stop"]) == 2
    for comment in "// Mine.", "/* none yet */", "// dark", "# Mine.", "# keep":
        assert comment in "".join(text.values())
    assert "{{args}}" in tomllib.loads(after[".gemini/commands/mission.toml"].decode())["prompt"]
    assert repo.json("install", "--intercept")["written"] == []
    assert everything(repo) == after
    repo.mission("uninstall")
    assert everything(repo) == before


def test_what_the_user_changed_afterwards_survives_install_and_uninstall(repo):
    assert "--agent" in repo.mission("install", code=2).stderr
    present(repo, "claude")
    repo.mission("install", "sub")
    command, servers = repo.path / "sub/.claude/commands/mission.md", repo.path / "sub/.mcp.json"
    command.write_text(edited := command.read_text().replace("Plan", "Design"))
    servers.write_text(servers.read_text().replace("{", '{"mine": 1,', 1))

    assert repo.json("install", "sub")["written"] == []
    assert "mission.md is left" in repo.mission("uninstall").stderr

    assert (command.read_text(), json.loads(servers.read_text())) == (edited, {"mine": 1})
    assert sum(map(bool, everything(repo).values())) == 3


@pytest.mark.parametrize(
    "broken", [{".gemini/settings.json": "{oops"}, {".codex/config.toml": "mcp_servers = 1"}]
)
def test_a_config_that_cannot_be_read_is_named_and_nothing_is_written(repo, broken):
    present(repo, *HOSTS)
    repo.write(broken)
    before = everything(repo)

    assert next(iter(broken)) in repo.mission("install", code=2).stderr
    assert everything(repo) == before


GAPS = st.sampled_from(["", " ", "\n  ", "\r\n", " // a } note\n", '/* "x", */'])


@st.composite
def objects(draw, depth=0):
    keys = draw(st.lists(st.sampled_from(["mcpServers", "a", "//"]), unique=True))
    members = [
        f'{draw(GAPS)}"{key}"{draw(GAPS)}:{draw(GAPS)}'
        + ('"http://x, }"' if depth else draw(objects(1)))
        + draw(GAPS)
        for key in keys
    ]
    return "{" + ",".join(members) + "," * (bool(keys) and draw(st.booleans())) + draw(GAPS) + "}"


@given(objects())
def test_an_entry_goes_into_any_commented_json_and_out_again(text):
    entry, tree = HOSTS["claude"].server, json5.loads(text)
    servers = tree.pop("mcpServers", {})

    added = with_entry(text, entry)

    assert json5.loads(added) == tree | {"mcpServers": servers | {"git-mission": entry.value}}
    assert (added.count("note"), added.count("/*")) == (text.count("note"), text.count("/*"))
    left = json5.loads(without_entry(added, entry) or "{}")
    assert (left.pop("mcpServers", {}), left) == (servers, tree)


@pytest.mark.parametrize(
    ("host", "text"),
    [
        ("codex", 'mcp_servers.mine.command = "x"\nmodel = "y"\n'),
        ("codex", "[mcp_servers.mine]\r\n\r\n# The screen.\r\n[tui]\r\n"),
        ("codex", 'mcp_servers = {mine = {command = "x"}} # inline\n'),
        ("codex", "# No line break"),
        ("opencode", '{\n  "mcp": {\n    // none yet\n  }\n}\n'),
    ],
)
def test_an_entry_takes_none_of_the_users_keys_or_comments_with_it(host, text):
    entry = HOSTS[host].server
    load, later = (tomllib.loads, "# Later.\n") if host == "codex" else (json5.loads, "// Later.\n")
    tree, (place, name) = load(text), entry.keys

    added = with_entry(text, entry)

    assert load(added) == tree | {place: tree.get(place, {}) | {name: entry.value}}
    left = without_entry(added + later, entry)
    assert "".join(left.split()) == "".join((text + later).split())


def test_a_subagent_call_passes_unless_the_policy_says_otherwise(repo):
    rules = {"Plan": "ask", "fork": "background", "mission-worker": "background"}
    repo.settings(policy={"default_mode_by_agent_name": rules})

    def decided(subagent, env=None, code=0):
        event = {"session_id": "s", "tool_input": {"subagent_type": subagent, "prompt": "Look."}}
        how = {"stdin": json.dumps(event), "env": env}
        said = repo.mission("intercept", "claude", "call", code=code, **how).stdout
        return said and json.loads(said)["hookSpecificOutput"]["permissionDecision"]

    assert decided("Plan") == "ask"
    assert decided("Plan", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}) == ""
    assert [decided(name) for name in ("Explore", "fork", "mission-worker")] == [""] * 3
    repo.write({".gitmission.yaml": "policy: ["})
    assert decided("Plan", code=1) == ""  # with 2, the host would block its own call
