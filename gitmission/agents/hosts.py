"""What each agent CLI needs in a project to offer missions and tasks in its own sessions."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import tomlkit

from gitmission.local import places
from gitmission.rules.config_files import Entry

SERVER = "git-mission"
COMMANDS = {
    "mission": "Plan a large job, and have agents build and validate it as a git mission",
    "task": "Run one job in the background as a git mission task, or look at such tasks",
}
AGENTS = {
    "orchestrator": "Plans a git mission, starts it and sees it through. For large jobs.",
    "worker": "Builds one named feature of a git mission by hand, and hands it in to be checked.",
    "validator": "Gives a second opinion on a git mission's work. Changes nothing.",
}
SKILL = "mission-orchestration"
_SKILL_USE = (
    "How to plan, run and steer a git mission with the git-mission tools. Use when the user asks "
    "for a mission, or asks about one that is planned, running or blocked."
)
_LAUNCH = {"command": "git", "args": ["mission", "mcp"]}
# Codex gives a server only the variables that are named.
_PASSED_ON = ["GIT_MISSION_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CODEX_HOME", "VIRTUAL_ENV"]
_SEAL = re.compile(r"\n[^\n]*Written by git mission install \((\w+)\)[^\n]*\s*\Z")


@dataclass(frozen=True)
class Host:
    command: str
    """Where a command goes, with `{}` for its name. Likewise `agent` and `skill`."""
    agent: str
    skill: str
    arguments: str
    """What stands for the words after a command."""
    server: Entry
    first: str
    """What the user has to do before it works."""
    agent_fields: dict[str, str] = field(default_factory=dict)
    hooks: tuple[Entry, ...] = ()
    plugin: str = ""


def _claude_hook(event: str, step: str, matcher: dict[str, str], **more: object) -> Entry:
    hook = {"type": "command", "command": f"git mission intercept claude {step}", **more}
    return Entry(".claude/settings.json", ("hooks", event), {**matcher, "hooks": [hook]}, True)


HOSTS = {
    "claude": Host(
        command=".claude/commands/{}.md",
        agent=".claude/agents/{}.md",
        skill=".claude/skills/{}/SKILL.md",
        arguments="$ARGUMENTS",
        server=Entry(".mcp.json", ("mcpServers", SERVER), _LAUNCH),
        first="start it again, approve the server git-mission, and type /mission GOAL",
        hooks=(
            _claude_hook("PreToolUse", "call", {"matcher": "Agent|Task"}),
            _claude_hook("Stop", "result", {}, asyncRewake=True, timeout=86400),
        ),
    ),
    "codex": Host(
        command=".codex/skills/{}/SKILL.md",
        agent=".codex/agents/{}.toml",
        skill=".agents/skills/{}/SKILL.md",
        arguments="(the rest of the user's message)",
        server=Entry(
            ".codex/config.toml", ("mcp_servers", SERVER), _LAUNCH | {"env_vars": _PASSED_ON}
        ),
        first="start it again, trust this folder, and type $mission GOAL",
    ),
    "opencode": Host(
        command=".opencode/commands/{}.md",
        agent=".opencode/agents/{}.md",
        skill=".agents/skills/{}/SKILL.md",
        arguments="$ARGUMENTS",
        server=Entry(
            "opencode.json",
            ("mcp", SERVER),
            {"type": "local", "command": ["git", "mission", "mcp"]},
        ),
        first="start it again and type /mission GOAL",
        agent_fields={"mode": "subagent"},
        plugin=".opencode/plugins/git-mission.js",
    ),
    "gemini": Host(
        command=".gemini/commands/{}.toml",
        agent=".gemini/agents/{}.md",
        skill=".agents/skills/{}/SKILL.md",
        arguments="{{args}}",
        server=Entry(".gemini/settings.json", ("mcpServers", SERVER), _LAUNCH),
        first="start it again, trust this folder, and type /mission GOAL",
    ),
}


def entries(host: Host, folder: Path, intercept: bool) -> list[Entry]:
    commented = f"{host.server.file}c"
    server = host.server._replace(file=commented) if (folder / commented).exists() else host.server
    return [server, *(host.hooks if intercept else ())]


def files(host: Host, intercept: bool) -> dict[str, str]:
    """Each file's text, by its path in the project."""
    loader = jinja2.FileSystemLoader(places.shipped("templates") / "hosts")
    templates = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined)
    found: dict[str, str] = {}

    def add(path: str, template: str, key: str, **fields: str) -> None:
        body = templates.get_template(f"{template}.md").render(arguments=host.arguments) + "\n"
        if path.endswith(".toml"):
            text = tomlkit.dumps({**fields, key: tomlkit.string(body, multiline=True)})
        else:
            front = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items())
            text = f"---\n{front}---\n\n{body}"
        found[path] = _sealed(path, text)

    for name, use in COMMANDS.items():
        named = {"name": name} if host.command.endswith("SKILL.md") else {}
        add(host.command.format(name), name, "prompt", **named, description=use)
    for role, use in AGENTS.items():
        fields = {"name": f"mission-{role}", "description": use, **host.agent_fields}
        add(host.agent.format(fields["name"]), role, "developer_instructions", **fields)
    add(host.skill.format(SKILL), "orchestration", "", name=SKILL, description=_SKILL_USE)
    if intercept and host.plugin:
        source = (places.shipped("templates") / "hosts/opencode.js").read_text()
        found[host.plugin] = _sealed(host.plugin, source)
    return found


def _sealed(path: str, text: str) -> str:
    """The last line lets any clone, and any later version, tell whether the file was edited."""
    form = {".md": "<!-- {} -->", ".toml": "# {}", ".js": "// {}"}[Path(path).suffix]
    seal = f"Written by git mission install ({_digest(text)}), which leaves an edited file alone."
    return f"{text}\n{form.format(seal)}\n"


def sealed(text: str) -> bool:
    return bool(_SEAL.search(text))


def unedited(text: str) -> bool:
    seal = _SEAL.search(text := text.replace("\r\n", "\n"))
    return bool(seal and seal[1] == _digest(text[: seal.start()]))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
