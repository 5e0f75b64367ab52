"""A worktree has what the project needs, and gives up all that an agent left in it."""

import json
import os
import re
import shutil
import sys
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest
import real
from harness import ROOT, Checkout, feature, script

from gitmission.model import yamlio

ALLOW_LOCAL = ("-c", "protocol.file.allow=always")


def worktrees(repo):
    return sorted(path.name for path in (repo.folder / "state").glob("repo-*/*-*/"))


def test_every_worktree_gets_the_copies_and_finds_what_setup_built(repo):
    repo.commit({".gitignore": ".env\ndeps/\n*.out\n", "lock": "old\n", "conf/a.ini": "a\n"})
    repo.write({".env": "MODE=on\n", "conf/local.ini": "local\n", "conf/a.ini": "edited\n"})
    ready = "grep -qx MODE=on .env && test -f deps/x -a -f conf/local.ini && grep -qx a conf/a.ini"
    repo.agent(
        f"{ready} && test ! -e left.out && build; echo MODE=off >.env; touch left.out; git add -A",
        scrutiny=f"{ready} && ok",
    )
    setup = f'[ -d deps ] || echo "$PWD" >>{repo.folder}/built; mkdir -p deps; touch deps/x'
    repo.settings(copy=[".env", "conf", "absent"], setup=[setup, "echo new >lock; date >made"])
    repo.create("a", feature("b", needs=["a"]), checks=[ready], validators=["scrutiny"])

    repo.mission("run", "-j1")

    assert repo.git("diff", "--name-only", "main", "mission/m").split() == ["a.txt", "b.txt"]
    built = [Path(line).name for line in (repo.folder / "built").read_text().splitlines()]
    assert sorted(built) == worktrees(repo) == ["check-1", "work-1"]
    assert (repo.path / ".env").read_text() == "MODE=on\n"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"setup": ["echo no compiler; exit 1"]}, "no compiler"),
        ({"wrap": ["no-such-sandbox"]}, "`wrap: no-such-sandbox` exited with 127"),
        ({"wrap": ["env", "-C", "/"]}, "It must start in {worktree}"),
    ],
)
def test_a_worktree_that_cannot_be_prepared_starts_no_agent(repo, settings, cause):
    repo.settings(**settings)
    repo.create()

    stopped = repo.mission("run", code=1)

    assert "set-up failed" in stopped.stderr and cause in stopped.stderr
    assert repo.calls() == []
    assert repo.status()["features"][0]["attempts"] == 0


def test_worktrees_are_not_made_inside_the_checkout(repo):
    repo.create()

    refused = repo.mission("run", code=2, env={"GIT_MISSION_HOME": "state"})

    assert "Set GIT_MISSION_HOME to a folder outside" in refused.stderr
    assert not (repo.path / "state").exists()


def test_a_copy_is_not_written_through_a_link_that_an_agent_committed(repo):
    repo.write({"conf/local.ini": "mine\n"})
    repo.agent('rm -r conf; ln -s "$T/repo/conf" conf; ok')
    repo.settings(copy=["conf/local.ini"])
    repo.create(checks=["true"])

    repo.mission("run")

    assert (repo.path / "conf/local.ini").read_text() == "mine\n"


def test_servers_that_run_at_once_each_have_their_own_ports(repo):
    (repo.folder / "serve.py").write_text(
        """import os, pathlib, socket, sys, time
first, here = int(os.environ["GIT_MISSION_PORT"]), pathlib.Path(__file__).parent
servers = [socket.create_server(("127.0.0.1", first + n)) for n in range(10)]
(here / f"{sys.argv[1]}.up").touch()
while len(list(here.glob("*.up"))) < 2:
    time.sleep(0.05)
client = socket.create_connection(("127.0.0.1", first))
servers[0].accept()[0].sendall(sys.argv[1].encode())
assert client.recv(9).decode() == sys.argv[1]
"""
    )
    serve = f"python {repo.folder}/serve.py"
    repo.agent(f"{serve} $F && build")
    repo.settings(limits={"attempts": 1, "timeout": 60})
    repo.create(*(feature(name, verify=[f"{serve} {name}"]) for name in "ab"))

    repo.mission("run")

    assert repo.features() == {"a": "done", "b": "done"}


def test_a_repository_that_an_agent_makes_inside_lands_as_files(repo):
    repo.agent(
        """git init -q new; echo 1 >new/file
git init -q app; git init -q app/inner; echo 2 >app/file; echo 3 >app/inner/file
git -C app add file; git -C app commit -qm Scaffold; ok"""
    )
    repo.create()

    repo.mission("run")

    assert repo.files() == ["README", "app/file", "app/inner/file", "new/file"]
    (history,) = (repo.path / ".git/mission/kept").glob("*/app/.git")
    assert repo.git("--git-dir", history, "log", "--format=%s") == "Scaffold"


def test_a_read_only_folder_or_a_file_hidden_from_git_does_not_spoil_its_worktree(repo):
    if os.geteuid() == 0:
        repo.prefix = [real.system("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]
    repo.commit({".gitignore": "cache\n"})
    hide = "echo $F >>README; git add README; git update-index --assume-unchanged README"
    repo.agent(f"{hide}; mkdir cache && touch cache/file && chmod 500 cache && build")
    repo.create("a", feature("b", needs=["a"]))

    repo.mission("run", "-j1")
    repo.mission("clean")

    assert repo.git("show", "mission/m:README").split()[-2:] == ["a", "b"]
    assert worktrees(repo) == []


def test_a_new_submodule_that_cannot_be_cloned_goes_back_to_its_agent(repo):
    source = repo.machine.repo("source")
    repo.agent(f"git {' '.join(ALLOW_LOCAL)} submodule add -q {source.path} lib; ok")
    repo.settings(limits={"attempts": 1})
    repo.create(checks=["true"])

    repo.mission("run", code=1)

    assert "The submodule lib cannot be brought to" in repo.mission("show", "a").stdout


@pytest.fixture
def library(repo):
    """The submodule `lib`, which has one of its own, and `unused`, which is left empty."""
    inner, library = repo.machine.repo("inner"), repo.machine.repo("library")
    library.git(*ALLOW_LOCAL, "submodule", "add", "-q", inner.path, "inner")
    library.commit({"code": "1\n"})
    repo.git(*ALLOW_LOCAL, "submodule", "add", "-q", library.path, "lib")
    repo.git(*ALLOW_LOCAL, "submodule", "add", "-q", inner.path, "unused")
    repo.git(*ALLOW_LOCAL, "submodule", "update", "-q", "--init", "--recursive")
    repo.git("commit", "-qm", "Add submodules")
    repo.git("submodule", "deinit", "-q", "unused")
    return library


def test_submodules_are_filled_from_the_checkout_and_can_be_moved_or_added(repo, library):
    Checkout(repo.machine, repo.path / "lib").commit({"code": "2\n"}, "Not pushed")
    repo.git("commit", "-qam", "Use it")
    newer = library.commit({"code": "3\n"})
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.agent(
        """case $F in
a) git submodule update -q --init lib; mkdir lib/__pycache__; touch lib/__pycache__/x
  grep -qx 2 lib/code && build;;
b) git -C lib fetch -q && git -C lib checkout -q origin/main && ok
  git submodule add -q "$T/inner" added;;
esac"""
    )
    moved = feature("b", needs=["a"], verify=["grep -x 3 lib/code", "test -f added/README"])
    repo.create("a", moved, checks=["test -f lib/inner/README -a ! -e unused/README"])

    repo.mission("run")

    assert repo.git("rev-parse", "mission/m:lib") == newer
    repo.mission("clean")
    assert worktrees(repo) == []
    assert "new commits of added, lib" in repo.mission("merge").stderr
    assert repo.git("rev-parse", "main:lib") == newer
    assert (repo.path / "lib/code").read_text() == "2\n"


def test_work_inside_a_submodule_keeps_its_worktree_and_opens_an_item(repo, library):
    repo.agent(
        """case $F in
edits) echo edited >lib/inner/README;;
commits) echo committed >lib/code; git -C lib commit -qam Inside; git commit -qam Move;;
esac; build"""
    )
    repo.create("edits", "commits", "plain")

    ran = repo.mission("run", "-j1", code=1)

    assert set(repo.features().values()) == {"done"}
    assert repo.git("rev-parse", "mission/m:lib") == repo.git("rev-parse", "main:lib")
    assert sorted(item["feature"] for item in repo.json("items")) == ["commits", "edits"]
    left = repo.mission("clean", code=1).output
    assert worktrees(repo) == ["work-1", "work-2"]
    (first,) = (repo.folder / "state").glob("*/work-1")
    assert str(first) in ran.stderr and str(first) in left
    assert (first / "lib/inner/README").read_text() == "edited\n"
    assert repo.git("-C", first.with_name("work-2") / "lib", "show", "HEAD:code") == "committed"
    repo.git("-C", first / "lib/inner", "checkout", "README")
    repo.mission("clean", code=1)
    assert worktrees(repo) == ["work-2"]


def test_the_documented_sandbox_confines_writes_and_still_tests_the_agents_code(repo):
    page = (ROOT / "docs/worktrees.md").read_text()
    wrap = yamlio.load(re.search(r"```yaml\n(wrap:.*?)```", page, re.S)[1].encode())["wrap"]
    real.put_on_path(repo, real.installed("bwrap"))
    if repo.run("bwrap", "--ro-bind", "/", "/", "--unshare-pid", "true", code=None).returncode:
        pytest.skip("bubblewrap cannot make a namespace here")
    repo.commit({"src/shop.py": "PRICE = 1\n"})
    venv.create(repo.folder / "venv", symlinks=True)
    (next(repo.folder.glob("venv/lib/*/site-packages")) / "shop.pth").write_text(f"{repo.path}/src")
    agent = script(
        repo.path / "agent",
        f"""#!/bin/sh
echo "PRICE = $((GIT_MISSION_ATTEMPT * 20 - 20))" >src/shop.py
git status --short >seen; touch {repo.path}/intruder; git commit -qam Mine
echo '{{outcome: success, summary: Priced.}}' >"$GIT_MISSION_HANDOFF"
""",
    )
    shown = [repo.folder / "venv", repo.machine.env["PATH"]]
    wrap += [str(word) for path in shown for word in ("--ro-bind", path, path)]
    wrap += ["--tmpfs", str(ROOT / "templates"), "--clearenv", "--setenv", "PATH", repo.env["PATH"]]
    repo.settings(wrap=wrap, agents={"bot": {"command": str(agent)}})
    repo.create(checks=[f"{repo.folder}/venv/bin/python -c 'import shop; assert shop.PRICE'"])

    repo.mission("run")

    assert repo.git("show", "mission/m:src/shop.py") == "PRICE = 20"
    assert "M src/shop.py" in repo.git("show", "mission/m:seen")
    assert not (repo.path / "intruder").exists()


def test_a_feature_adds_a_dependency_to_a_uv_project(repo):
    uv = shutil.which("uv", path=Path(sys.executable).parent) or real.system("uv")
    real.put_on_path(repo, uv)
    (wheels := repo.folder / "wheels").mkdir()
    for name in "first", "second":
        with zipfile.ZipFile(wheels / f"{name}-1-py3-none-any.whl", "w") as wheel:
            info = f"{name}-1.dist-info"
            wheel.writestr(f"{name}.py", "")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
    project = '[project]\nname = "app"\nversion = "1"\ndependencies = ["first"]\n'
    repo.write(
        {"pyproject.toml": f'{project}[tool.uv]\nno-index = true\nfind-links = ["{wheels}"]'}
    )
    repo.env |= {"UV_OFFLINE": "1", "UV_PYTHON": sys.executable}
    repo.run("uv", "sync")
    repo.git("add", "pyproject.toml", "uv.lock")
    repo.commit({"app.py": "import first\n"})
    repo.env["VIRTUAL_ENV"] = str(repo.path / ".venv")
    repo.agent("uv add -q second && echo import second >>app.py && python app.py && ok")
    repo.settings(setup=[f"uv sync 2>>{repo.folder}/$(basename $PWD).log"])
    repo.create(checks=["python app.py", "uv lock --check"])

    repo.mission("run")

    changed = repo.git("diff", "--name-only", "main", "mission/m").split()
    assert changed == ["app.py", "pyproject.toml", "uv.lock"]
    assert re.findall(r"\+ (\w+)==", (repo.folder / "check-1.log").read_text()) == [
        "first",
        "second",
    ]
    assert not list(repo.path.glob(".venv/lib/*/site-packages/second.py"))


def test_a_feature_adds_a_dependency_to_an_npm_project(repo):
    real.put_on_path(repo, real.system("node"), real.system("npm"))
    for name in "first", "second":
        manifest = json.dumps({"name": name, "version": "1.0.0"})
        Checkout(repo.machine, repo.folder / name).write({"package.json": manifest, "index.js": ""})
        with tarfile.open(repo.folder / f"{name}.tgz", "w:gz") as archive:
            archive.add(repo.folder / name, "package")
    off = ("audit", "fund", "update_notifier")
    repo.env |= {"npm_config_offline": "true"} | {f"npm_config_{key}": "false" for key in off}
    manifest = {"name": "app", "dependencies": {"first": f"file:{repo.folder}/first.tgz"}}
    files = {"package.json": json.dumps(manifest), "app.js": "require('first')\n"}
    repo.commit(files | {".gitignore": "node_modules\n"})
    repo.agent("""npm install "$T/second.tgz" && echo "require('second')" >>app.js && ok""")
    repo.settings(setup=[f"npm install >>{repo.folder}/$(basename $PWD).log"])
    repo.create(checks=["node app.js"])

    repo.mission("run")

    changed = repo.git("diff", "--name-only", "main", "mission/m").split()
    assert changed == ["app.js", "package-lock.json", "package.json"]
    assert re.findall(r"added (\d+)", (repo.folder / "check-1.log").read_text()) == ["1", "1"]
