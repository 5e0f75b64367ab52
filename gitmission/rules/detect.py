"""Guess a project's set-up and checks from the files at its top."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

Files = Mapping[str, str]
"""Each name at the top of the project, with its text where `READ` lists it."""

# fmt: off
READ = (
    "Makefile", "package.json", "pyproject.toml", "requirements-dev.txt", "requirements.txt",
    "setup.cfg", "setup.py", "tox.ini",
)
# fmt: on


class Tools(NamedTuple):
    setup: list[str]
    checks: list[str]


# A build under `setup` is kept between jobs, so later ones are incremental.
_BY_MARKER = {
    "Cargo.toml": Tools(["cargo build"], ["cargo test"]),
    "go.mod": Tools([], ["go vet ./...", "go test ./..."]),
    "pom.xml": Tools([], ["mvn -B -q verify"]),
    "gradlew": Tools([], ["./gradlew --no-daemon check"]),
    "mix.exs": Tools(["mix deps.get"], ["mix test"]),
    "Package.swift": Tools([], ["swift test"]),
    ".rspec": Tools(["bundle install"], ["bundle exec rspec"]),
}
# `npm ci` would delete node_modules each time.
_NODE = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}


def propose(files: Files) -> Tools:
    found = [_python(files), _node(files), *(t for name, t in _BY_MARKER.items() if name in files)]
    checks = [command for tools in found for command in tools.checks]
    target = re.search(r"^(test|check)\s*:(?!=)", files.get("Makefile", ""), re.MULTILINE)
    setup = [command for tools in found for command in tools.setup]
    return Tools(setup, checks or ([f"make {target[1]}"] if target else []))


def _python(files: Files) -> Tools:
    described = [name for name in READ[2:] if name in files]
    if not described and not any(name.endswith(".py") or name == "pytest.ini" for name in files):
        return Tools([], [])
    text = "\n".join(files[name] for name in described)
    if "uv.lock" in files:
        setup = ["uv sync --all-extras"]
        run = "uv run --no-sync python -m"
    elif "poetry.lock" in files:  # in your active environment it would install the worktree
        poetry = "env -u VIRTUAL_ENV poetry"
        setup = [f"{poetry} install"]
        run = f"{poetry} run python -m"
    else:
        setup, run = [], "python3 -m"
    checks = [f"{run} ruff check"] if "[tool.ruff" in text and setup else []
    tested = any(re.fullmatch(r"tests?|(conf)?test.*\.py|pytest\.ini", name) for name in files)
    if tested or "pytest" in text:  # it runs unittest's tests too; the reverse passes silently
        checks.append(f"{run} pytest -q")
    return Tools(setup, checks)


def _node(files: Files) -> Tools:
    try:
        scripts = dict(json.loads(files["package.json"]).get("scripts", {}))
    except (LookupError, ValueError, TypeError, AttributeError):
        return Tools([], [])
    tool = next((tool for lock, tool in _NODE.items() if lock in files), "npm")
    real = [name for name, script in scripts.items() if "no test specified" not in str(script)]
    with_test = " ".join(str(scripts.get(name)) for name in ("pretest", "test"))
    covered = re.findall(r"\brun ([\w:-]+)", with_test) if tool == "npm" else []
    others = [name for name in ("lint", "typecheck") if name not in covered]
    checks = [f"{tool} run {name}" for name in (*others, "test") if name in real]
    quiet = " --no-audit --no-fund" if tool == "npm" else ""
    return Tools([f"{tool} install{quiet}"], checks)
