"""Real repositories and real processes, cut off from the machine's own home and agents."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
TOOLS = """awk basename bash cat chmod cmp cp cut date dd diff dirname env expr false find git grep
head id kill ln ls mkdir mktemp mv printf ps pwd readlink rm rmdir sed seq setsid sh sleep sort stat
tail tee test touch tr true uname uniq wc xargs yes"""

# An agent's script can use $F (feature), $N (attempt), $T (the test's folder), and:
#   build      write $F.txt and report success
#   ok [TEXT]  report success, and pass every assertion that was put to it
#   say LINE…  write the handoff, line by line
#   await FILE wait until $T/FILE exists
AGENT = """#!/bin/sh
F=$GIT_MISSION_FEATURE N=$GIT_MISSION_ATTEMPT T={folder}
say() {{ printf '%s\\n' "$@" >"$GIT_MISSION_HANDOFF"; }}
ok() {{
  say 'outcome: success' "summary: ${{1:-Did $F.}}" 'assertions:'
  for a in $GIT_MISSION_ASSERTIONS; do
    echo "  $a: {{status: passed, evidence: seen}}" >>"$GIT_MISSION_HANDOFF"
  done
}}
build() {{ echo "$F" >"$F.txt"; ok; }}
await() {{ until [ -e "$T/$1" ]; do sleep 0.05; done; }}
cat >"$T/prompts/$F.$N"
echo "$GIT_MISSION_ROLE $F $N" >>"$T/calls"
case $GIT_MISSION_ROLE in
{cases}
esac
"""


def make_tools(folder):
    """A PATH of common tools, Python and us. No agent CLI is on it."""
    for name in TOOLS.split():
        if found := shutil.which(name):
            (folder / name).symlink_to(found)
    (folder / "git-mission").symlink_to(Path(sys.executable).with_name("git-mission"))
    for name in "python", "python3":
        script(folder / name, f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    return folder


def loopback_only(unshare, ip, address=None):
    """Words that run a command in a new network namespace.

    `address` is one more for its loopback device. Only the namespace's maker may add it.
    """
    user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    steps = [f"{ip} link set lo up"]
    if address:
        steps.append(f"{ip} address add {address}/32 dev lo")
    return [unshare, "-n", *user, "sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh"]


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def until(condition, what="the condition", seconds=90):
    """Wait for something to happen. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_leaving_orphans(runner):
    """Kill a runner, and first the shell that would end its agents."""
    for child in psutil.Process(runner.pid).children():
        if "gitmission.local.warden" in child.cmdline():
            child.kill()
    runner.kill()
    runner.wait()


def feature(name, **more):
    """A feature that needs nothing, unless told otherwise."""
    return {"id": name, "description": f"Build {name}.", "needs": [], **more}


class Machine:
    """A throwaway home and environment, with any number of repositories in it."""

    def __init__(self, folder, tools):
        self.folder = folder
        self.home = folder / "home"
        self.started = []
        for name in "home", "prompts":
            (folder / name).mkdir(parents=True)
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self.env = {
            "HOME": str(self.home),
            "PATH": str(tools),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "false",
            "GIT_MISSION_HOME": str(folder / "state"),
        }

    def repo(self, name="repo", *init_options):
        """A repository with one commit on main."""
        repo = Checkout(self, self.folder / name)
        repo.path.mkdir()
        repo.git("init", "-q", *init_options)
        repo.commit({"README": "A project.\n"}, "Start")
        return repo

    def close(self):
        for process in self.started:
            if process.poll() is None:
                process.terminate()
                process.communicate(timeout=60)


class Checkout:
    def __init__(self, machine, path):
        self.machine = machine
        self.path = path
        self.folder = machine.folder
        """The test's own folder: `$T` to an agent."""
        self.env = dict(machine.env)
        self.prefix = []
        """Words put before every command, such as those that enter a network namespace."""

    def run(self, *argv, code=0, stdin=None, env=None):
        """Run a program here. `code=None` accepts any exit status."""
        done = subprocess.run(
            [*self.prefix, *map(str, argv)],
            cwd=self.path,
            env=self.env | (env or {}),
            input=stdin or "",
            capture_output=True,
            text=True,
            errors="replace",
            timeout=240,
        )
        done.output = done.stdout + done.stderr
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert code in (None, done.returncode), f"{argv} gave {done.returncode}:\n{done.output}"
        return done

    def git(self, *args, **how):
        return self.run("git", *args, **how).stdout.strip()

    def mission(self, *args, **how):
        return self.run("git", "mission", *args, **how)

    def json(self, *args, **how):
        return json.loads(self.mission(*args, "--json", **how).stdout)

    def start(self, *args):
        """Start `git mission` and leave it running. It is ended with the test."""
        process = subprocess.Popen(
            [*self.prefix, "git-mission", *args],
            cwd=self.path,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.machine.started.append(process)
        return process

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "--", *files)
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")

    def agent(self, worker="build", name="bot", **roles):
        """Write an agent: shell code for each role. Validators pass unless told otherwise."""
        roles = {"worker": worker, "scrutiny": "ok", "user_testing": "ok", **roles}
        cases = "\n".join(f"{role.replace('_', '-')})\n{code}\n;;" for role, code in roles.items())
        return script(self.folder / name, AGENT.format(folder=self.folder, cases=cases))

    def settings(self, **values):
        """Write .gitmission.yaml, with the agent `bot` as the default."""
        if not (self.folder / "bot").exists():
            self.agent()
        agents = {"bot": {"command": str(self.folder / "bot")}} | values.pop("agents", {})
        values = {"default_agent": "bot", "agents": agents} | values
        self.write({".gitmission.yaml": json.dumps(values, indent=1)})

    def create(self, *features, **plan):
        """Record the mission `m`, with no validators unless the plan names some."""
        if not (self.path / ".gitmission.yaml").exists():
            self.settings()
        specs = [feature(f) if isinstance(f, str) else f for f in features or ["a"]]
        plan = {"id": "m", "title": "A mission", "validators": [], "features": specs} | plan
        return self.mission("create", "-", stdin=json.dumps(plan))

    def status(self, *mission):
        return self.json("status", *mission)

    def features(self, *mission):
        """Each feature's status, by id."""
        return {row["id"]: row["status"] for row in self.status(*mission)["features"]}

    def calls(self, role="worker"):
        """The features for which an agent was started in this role, in order."""
        path = self.folder / "calls"
        rows = [line.split() for line in path.read_text().splitlines()] if path.exists() else []
        return [row[1] for row in rows if row[0] == role]

    def prompt(self, name, attempt=1):
        return (self.folder / "prompts" / f"{name}.{attempt}").read_text()

    def files(self, revision="mission/m"):
        return self.git("ls-tree", "-r", "--name-only", revision).split("\n")
