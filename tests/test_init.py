import pytest

from gitmission.rules.detect import propose

NPM = '{"scripts": {"test": "node --test", "lint": "eslint ."}}'


@pytest.mark.parametrize(
    ("files", "setup", "checks"),
    [
        ({"README": ""}, [], []),
        ({"pyproject.toml": "", "tests": ""}, [], ["python3 -m pytest -q"]),
        ({"setup.py": ""}, [], []),
        (
            {"pyproject.toml": "pytest", "uv.lock": ""},
            ["uv sync --all-extras"],
            ["uv run --no-sync python -m pytest -q"],
        ),
        (
            {"package.json": NPM, "pnpm-lock.yaml": "", "test": ""},
            ["pnpm install"],
            ["pnpm run lint", "pnpm run test"],
        ),
        (
            {"package.json": '{"scripts": {"test": "echo Error: no test specified && exit 1"}}'},
            ["npm install --no-audit --no-fund"],
            [],
        ),
        (
            {"package.json": '{"scripts": {"lint": "x", "pretest": "npm run lint", "test": "y"}}'},
            ["npm install --no-audit --no-fund"],
            ["npm run test"],
        ),
        ({"package.json": "[", "Makefile": "all:\ncheck: all\n"}, [], ["make check"]),
        ({"Cargo.toml": "", "Makefile": "test:\n"}, ["cargo build"], ["cargo test"]),
    ],
)
def test_checks_and_setup_are_proposed_from_what_the_project_uses(files, setup, checks):
    assert propose(files) == (setup, checks)


def test_init_writes_settings_once_and_they_are_read_back(repo):
    repo.commit({"package.json": "\ufeff" + NPM})

    said = repo.mission("init").stdout

    assert "check: npm run test" in said
    assert "Git hooks now refuse" in said

    path = repo.path / ".gitmission.yaml"
    path.write_text(edited := path.read_text().replace("# jobs", "jobs"))
    again = repo.json("init")
    assert (again["written"], again["checks"]) == (False, ["npm run lint", "npm run test"])
    assert path.read_text() == edited
