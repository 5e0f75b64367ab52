"""Kinds of file that get special care when a feature touches them."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

EXCHANGE = ".mission-handoff"
"""The folder through which an agent and we pass files. It ignores itself."""
SETTINGS = (".gitmission.yaml", ".gitmission/")
SAMPLES = (".example", ".sample", ".template", ".dist")
# fmt: off
SECRET = (
    ".env", ".env.*", "*.env", *(f"!*{ending}" for ending in SAMPLES),
    "!example.env", "!sample.env", "credentials.json", "secrets.json", "secrets.yaml",
    "secrets.yml", "secrets.toml", "client_secret*.json", "service-account*.json",
    "**/.aws/credentials", ".git-credentials", ".netrc", ".pypirc", ".pgpass",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.key", "*.p12", "*.pfx", "*.tfstate",
    "*.tfstate.backup", "*.jks", "*.keystore", "*.ppk", ".htpasswd", ".dev.vars", ".vault-token",
    "kubeconfig", "**/.kube/config", "**/.docker/config.json", ".credentials.json",
)
SECRET_IF_FILLED = (".npmrc", ".yarnrc", ".yarnrc.yml", ".envrc", "*.tfvars", "pip.conf")
LITTER = (
    "__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", "node_modules/", ".DS_Store",
    ".venv/",
)
TESTS = (
    "test/", "tests/", "__tests__/", "spec/", "test_*", "*_test.*", "*.test.*", "*.spec.*",
    "*_spec.*", "*Test.*", "*Tests.*",
)
# fmt: on


@cache
def _spec(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def matching(patterns: tuple[str, ...], paths: list[str]) -> list[str]:
    """The paths that these patterns, in the syntax of .gitignore, take in."""
    return [path for path in paths if _spec(patterns).match_file(path)]


def is_secret(path: str) -> bool:
    """Whether a file of this name, in any letter case, usually holds secrets."""
    return _spec(SECRET).match_file(path.lower())


def needing_a_look(changes: dict[str, str], protect: list[str]) -> dict[str, list[str]]:
    """Changes with which a feature could weaken what judges it, by what they are."""
    deleted = [path for path, change in changes.items() if change == "D"]
    found = {
        "changed protected files": matching((*protect, *SETTINGS), list(changes)),
        "deleted tests": matching(TESTS, deleted),
    }
    return {what: paths for what, paths in found.items() if paths}
