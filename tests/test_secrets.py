"""No secret reaches the record, a commit that lands, or a branch that could be pushed."""

import base64
import stat
from urllib.parse import quote

import pytest
from harness import feature
from hypothesis import given
from hypothesis import strategies as st

from gitmission.model.text import clip, one_line
from gitmission.rules import files
from gitmission.rules.secrets import Mask, secret_values, unmistakable, values_in

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1kdW1teS1ub3QtYS1yZWFsLWtleQ\n"


def everything(repo, *revisions):
    """Every object that these revisions reach."""
    names = repo.git("rev-list", "--objects", "--no-object-names", *revisions or ["--all"])
    return repo.git("cat-file", "--batch", stdin=names + "\n")


def test_what_an_agent_repeats_is_masked_wherever_it_came_from(repo):
    secrets = {
        "remote": "dummy-remote-0001",
        "variable": "dummy-shell-0002",
        "agent": "dummy-agent-0003",
        "option": "dummy-option-0004",
        "copied": "dummy-copied-0005",
        "dotenv": "dummy-dotenv-0006",
        "database": "dummy-database-0007",
        "setup": "dummy-setup-0008",
    }
    repo.git("remote", "add", "unused", f"https://me:{secrets['remote']}@localhost/x.git")
    repo.env["DEPLOY_TOKEN"] = secrets["variable"]
    repo.env["DATABASE_URL"] = f"postgres://me:{secrets['database']}@localhost/db"
    repo.write({"local.ini": f"licence = {secrets['copied']}\r\n"})
    (repo.path / ".env").write_text(f'export apiKey="{secrets["dotenv"]}"\r\n', "utf-16")
    said = " ".join(secrets.values())
    repo.agent(
        f"echo {said}; git remote -v; if [ $N = 1 ]; then touch broken; else rm broken; fi; build\n"
        f'say "outcome: success" "summary: {said} $(git remote get-url unused) $HOME $PWD"'
        f' "left_undone: [{"x" * 190}{said}]"'
    )
    bot = {"command": f"{repo.folder}/bot --token {secrets['option']}"}
    repo.settings(
        agents={"bot": bot | {"env": {"MY_SECRET": secrets["agent"]}}},
        copy=["local.ini"],
        setup=[f"API_KEY={secrets['setup']} cat local.ini; test ! -e broken"],
    )
    repo.create(feature("a", milestone=secrets["agent"]), id=None, title=secrets["variable"] + " m")

    shown = repo.mission("run", code=1).output

    assert repo.features() == {"a": "done"}
    shown += "".join(repo.mission(*c).output for c in (["status"], ["show", "a"], ["report"]))
    shared = everything(repo) + shown
    assert "dummy-" not in shared
    assert str(repo.folder) not in everything(repo)
    assert "https://***@localhost" in shared
    for folder in repo.path / ".git/mission", *(repo.folder / "state").glob("repo-*"):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_secret_files_are_kept_here_and_named_whether_or_not_the_agent_committed_them(repo):
    repo.commit({"test.key": "a fixture\n"})
    (repo.folder / "key").write_text(KEY)
    repo.agent(
        """echo A=dummy-one >.env; echo dummy-two >Credentials.JSON; cp "$T/key" deploy.pem
echo A= >.env.example; build
echo '//host/:_authToken=dummy-npm-0003' >.npmrc; echo 'export API_KEY=$(pass key)' >.envrc
case $F in
commits) echo changed >test.key; git add -A; git commit -qm All;;
removes) git add -A; git commit -qm All; git rm -q .env; git commit -qm Oops;;
esac"""
    )
    repo.create("leaves", "commits", "removes")

    done = repo.mission("run")

    landed = {".env.example", "README", "commits.txt", "leaves.txt", "removes.txt", "test.key"}
    assert set(repo.files()) == landed | {".envrc"}
    assert repo.git("show", "mission/m:test.key") == "changed"
    assert "dummy-" not in everything(repo) and "PRIVATE KEY" not in everything(repo)
    assert ": .env, .npmrc, Credentials.JSON, deploy.pem" in done.stderr
    kept = repo.path / ".git/mission/kept"
    assert [path.read_text() for path in kept.glob("*/.env")] == ["A=dummy-one\n"] * 2
    assert ["+A=dummy-one" in p.read_text() for p in kept.glob("*/commits.patch")] == [True] * 2


def test_a_secret_value_in_a_source_file_goes_back_to_the_agent(repo):
    repo.commit({"compose.yaml": "password: public-already-1\n"})
    repo.write({".env": "DB_PASSWORD=public-already-1\nPG_PASSWORD=postgres\nHOST=db.internal\n"})
    repo.env["API_TOKEN"] = "dummy-token-0001"
    repo.agent(
        """cat .env >defaults.txt
if [ $N = 1 ]; then echo "token = $API_TOKEN" >app.py; git add app.py; git commit -qm App
  ln -s "/$API_TOKEN" link; git mv README "notes-$API_TOKEN"
  python -c "open('wide', 'w', encoding='utf-16-be').write('$API_TOKEN')"
else grep -qF 'token = ***' app.py && echo 'token = environ()' >app.py; fi; ok"""
    )
    repo.settings(copy=[".env"])
    repo.create()

    repo.mission("run")

    assert "the value of a secret was written into app.py, link," in repo.prompt("a", 2)
    assert repo.git("show", "mission/m:link", "mission/m:wide") == "/***\0*\0*\0*"
    assert repo.git("cat-file", "blob", "mission/m:notes-***") == "A project."
    assert repo.git("show", "mission/m:app.py") == "token = environ()"
    assert "defaults.txt" in repo.files() and ".env" not in repo.files()
    assert "dummy-token" not in everything(repo)


def test_a_secret_that_a_person_commits_shuts_the_gate_until_it_is_out_of_the_history(repo):
    repo.env["API_TOKEN"] = "dummy-token-0001"
    repo.create("a", feature("b", needs=["a"]))
    repo.mission("take", "a")
    (desk,) = (repo.folder / "state").glob("*/taken-*/")
    for name in "a.txt", ".env":
        (desk / name).write_text(f"dummy-{name}\n" if name == ".env" else "a\n")
    repo.git("-C", desk, "add", "-A")
    repo.git("-C", desk, "commit", "-qm", "By hand")
    handed = repo.mission("handoff", "a", "--file", "-", stdin="{outcome: success, summary: Ok.}")
    assert ".env" in handed.output
    repo.mission("run")
    assert "dummy-" not in everything(repo, "--branches")
    repo.git("switch", "-q", "mission/m")
    repo.commit({"config/.env": "A=1\n", "app.py": "dummy-token-0001\n"})
    repo.git("rm", "-q", "config/.env", "app.py")
    repo.git("commit", "-qm", "Take them out")
    repo.git("switch", "-q", "main")

    repo.mission("run", code=1)

    assert "holds a secret, in app.py, config/.env" in repo.mission("merge", code=1).stderr
    repo.git("merge", "mission/m", code=128)
    repo.git("init", "-q", "--bare", repo.folder / "origin")
    repo.git("remote", "add", "origin", repo.folder / "origin")
    assert "app.py" in repo.mission("sync", code=1).output
    assert "mission/m" not in repo.git("ls-remote", "origin")
    repo.git("branch", "-f", "mission/m", "mission/m~2")
    repo.mission("merge")


def test_a_command_that_holds_a_secret_is_refused_before_it_is_recorded(repo):
    repo.env["API_TOKEN"] = "dummy-token-0001"
    repo.settings(checks=["lint --key dummy-token-0001"])
    plan = "{title: T, features: [{id: a, description: A.}]}"

    refused = repo.mission("create", "-", stdin=plan, code=2)

    assert "environment variable" in refused.stderr and "dummy-" not in refused.output
    assert repo.git("branch", "--list", "mission*") == ""


VALUES = st.text('abcXYZ0189+/=@:&\\"-_', min_size=12, max_size=60).map("q7".__add__)


@given(VALUES, st.integers(0, 300))
def test_no_spelling_or_piece_of_a_known_value_is_left(value, offset):
    mask = Mask([value])
    encoded = base64.b64encode(value.encode()).decode()
    assert value[:8] not in mask(f"{value} {quote(value, safe='')}")
    assert encoded[:8] not in mask(encoded)
    text = f"{'.' * offset}{value}{'.' * (300 - offset)}"
    for cut in one_line(text, 200), clip(text, 200):
        assert value[:4] not in mask(cut) and value[-4:] not in mask(cut)


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + "a1" * 18,
        one_line("ghp_" + "a1" * 18, 20),
        "sk-ant-" + "a1" * 18,
        "Authorization: Bearer " + "a1" * 12,
        "https://me:p@ss-a1a1@localhost/x",
        KEY.replace("b3Bl", "a1a1"),
    ],
)
def test_well_known_shapes_are_masked_unasked(text):
    assert "a1a1" not in Mask()(text)


def test_ordinary_text_and_names_are_left_alone():
    variables = {
        "GIT_CONFIG_KEY_0": "safe.directory",
        "SSH_AUTH_SOCK": "/run/user/agent",
        "MAX_TOKENS": "10000000",
        "TOKEN_FILE": "token.txt",
        "NEXTAUTH_URL": "http://localhost:3000",
    }
    text = " ".join(variables.values()) + " git@localhost:a/b task-with-a-very-long-name-here"
    text += " http://localhost:3000/@scope Bearer authentication-scheme"
    assert Mask(secret_values(variables))(text) == text
    copied = "DB_PASSWORD=postgres\nAPP=my-shop-app\nURL=http://localhost:3000\nHOST=127.0.0.1\n"
    told = "Start postgres and my-shop-app on 127.0.0.1, then get http://localhost:3000/health"
    assert Mask(values_in(copied, every=True))(told) == told
    assert unmistakable(values_in("PASSWORD=postgres\nTOKEN=$FROM_ELSEWHERE\n")) == []
    assert not any(map(files.is_secret, [".env.example", "env.py", "id_rsa.pub", "keys.md"]))


def test_a_home_path_in_a_command_is_recorded_as_a_variable_and_runs_the_same(repo):
    home = repo.machine.home
    (home / "it's here").touch()
    repo.settings(checks=[f"test -d {home} -a ! -d {home}2"])
    verify = [f'test -f "{home}/it\'s here"', f"test -d '{home}'", f"test \\'{home} = \"'$HOME\""]
    repo.create(feature("a", verify=verify))

    repo.mission("run")

    assert str(home) not in repo.git("log", "-p", "missions").replace(f"{home}2", "")
