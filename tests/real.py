"""Real programs that `.ci/tools` installs, and the only way in which tests may run agent CLIs:
our own copy, a network of loopback alone, a throwaway home and a dummy key."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, loopback_only, until

TOOLS = ROOT / ".tools"
SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"


def installed(name, place="*"):
    """Our own copy of a program. The test is skipped where there is none."""
    found = [*TOOLS.glob(f"{place}/node_modules/.bin/{name}"), *TOOLS.glob(f"{place}/bin/{name}")]
    if not found:
        pytest.skip(f"{name} is not installed: run .ci/tools")
    return found[0]


def system(name):
    """A program of the machine's own that is no agent. The test is skipped without it."""
    return shutil.which(name, path=SYSTEM_PATH) or pytest.skip(f"{name} is not installed")


def uv(*args, env=None):
    """Fetching packages needs the machine's own environment."""
    argv = [sys.executable, "-m", "uv", "--quiet", *map(str, args)]
    subprocess.run(argv, check=True, env=os.environ | (env or {}))


def put_on_path(checkout, *programs):
    folder = checkout.folder / "bin"
    folder.mkdir(exist_ok=True)
    for program in map(Path, programs):
        (folder / program.name).unlink(missing_ok=True)
        (folder / program.name).symlink_to(program)
    if not checkout.env["PATH"].startswith(f"{folder}:"):
        checkout.env["PATH"] = f"{folder}:{checkout.env['PATH']}"


def isolate(checkout, *server, address=None):
    """Start `server` in a new network namespace, and run the checkout's commands there too."""
    enter = loopback_only(system("unshare"), system("ip"), address)
    enter += ["sh", "-c", 'echo up && exec "$@"', "sh"]
    holder = subprocess.Popen(
        [*enter, *map(str, server)],
        env=checkout.machine.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    checkout.machine.started.append(holder)
    if holder.stdout.readline() != "up\n":
        pytest.skip("a network namespace is not to be had here")
    user = ["-U", "--preserve-credentials"] if os.geteuid() else []
    checkout.prefix = [system("nsenter"), "-t", str(holder.pid), "-n", *user]


class Model:
    """The scripted model, serving the real agent CLIs that this checkout's commands start."""

    def __init__(self, checkout, *agents):
        self.checkout = checkout
        self._rules = checkout.folder / "rules.json"
        self._log = checkout.folder / "requests.jsonl"
        put_on_path(checkout, system("node"), *map(installed, agents))
        self.script([])
        port = checkout.folder / "port"
        server = [ROOT / "tests/scripted_model.py", self._rules, "--port-file", port]
        isolate(checkout, sys.executable, *server, "--log", self._log)
        self.url = f"http://127.0.0.1:{until(lambda: port.exists() and port.read_text().strip())}"
        checkout.env["TMPDIR"] = str(checkout.folder / "tmp")
        (checkout.folder / "tmp").mkdir(exist_ok=True)
        for agent in agents:
            getattr(self, f"_point_{agent}")(checkout.env)

    def script(self, rules):
        """See scripted_model.py for the form."""
        self._rules.write_text(json.dumps(rules))

    def requests(self):
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def _configure(self, path, text):
        file = self.checkout.machine.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text if isinstance(text, str) else json.dumps(text, indent=2))

    def _point_claude(self, env):
        env["ANTHROPIC_BASE_URL"], env["ANTHROPIC_API_KEY"] = self.url, "dummy"
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def _point_codex(self, env):
        env["SCRIPTED_API_KEY"] = "dummy"
        provider = f'name = "Scripted", base_url = "{self.url}/v1", wire_api = "responses"'
        self._configure(
            ".codex/config.toml",
            'model = "scripted"\nmodel_provider = "scripted"\n'
            f'model_providers.scripted = {{ {provider}, env_key = "SCRIPTED_API_KEY" }}\n',
        )

    def _point_opencode(self, env):
        env["OPENCODE_DISABLE_MODELS_FETCH"] = env["OPENCODE_DISABLE_AUTOUPDATE"] = "1"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": "dummy"},
            "models": {"model": {"cost": {"input": 3, "output": 15}}},
        }
        config = {"model": "scripted/model", "provider": {"scripted": provider}}
        self._configure(".config/opencode/opencode.json", config)

    def _point_gemini(self, env):
        env["GOOGLE_GEMINI_BASE_URL"], env["GEMINI_API_KEY"] = self.url, "dummy"
        config = {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self._configure(".gemini/settings.json", config)
