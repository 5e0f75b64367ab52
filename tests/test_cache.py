"""The cache only saves time: it changes no answer, and nobody ever has to clear it."""

import shutil

import pytest
from harness import feature

from gitmission.errors import GitFailed
from gitmission.git.repo import Repo

SLOW_IMPORTS = {"pydantic", "git", "rich", "ruamel.yaml", "jinja2"}


def create(repo):
    """Enough features for the mission itself to be cached, of which two can be built."""
    later = [feature(f"later{n}", needs=["gone"]) for n in range(30)]
    repo.create("a", "b", "gone", *later, checks=["true"])
    repo.mission("cancel", "gone")


def answers(repo, questions=("status", "list")):
    done = [repo.mission(*words.split(), "--json", code=None) for words in questions]
    return [(one.returncode, one.stdout, one.stderr) for one in done]


def imports(repo, *args):
    report = repo.mission(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_an_answer_from_the_cache_is_the_answer_without_it(repo):
    repo.git("config", "mission.hooks", "false")
    create(repo)
    cache, aside = repo.path / ".git/mission/cache", repo.folder / "aside"
    changes = [
        "git mission run; git tag built mission/m; git tag recorded missions",
        "git branch -f mission/m $(git commit-tree -p built -m Mine main^{tree})",
        "git branch -f mission/m built~",
        "git branch -D mission/m",
        "git branch mission/m built; git mission cancel later3",
        "echo '{title: n, features: [{id: x, description: x}]}' | git mission create -",
        "git branch -f missions recorded",
        "git config mission.branch elsewhere",
        "git config --unset mission.branch; git pack-refs --all",
        "git update-ref refs/remotes/origin/main built",
    ]
    seen = [answers(repo)]
    for change in changes:
        repo.run("sh", "-c", change)

        seen.append(answers(repo))

        cache.rename(aside)
        assert answers(repo) == seen[-1], change
        assert seen[-1] != seen[-2], change
        shutil.rmtree(cache, ignore_errors=True)
        aside.rename(cache)


def test_the_detail_is_cached_until_the_record_moves(repo):
    repo.agent("build; say 'outcome: partial' 'summary: Half.' 'left_undone: [The rest.]'")
    repo.settings(triage=False)
    repo.create("a")
    questions = "show a", "items", "log"
    before = answers(repo, questions)
    assert not any(SLOW_IMPORTS & imports(repo, *words.split()) for words in questions)

    repo.mission("run", code=1)

    for old, new in zip(before, answers(repo, questions), strict=True):
        assert new[0] == 0 and new != old


def test_a_damaged_cache_is_rebuilt_without_a_word(repo):
    create(repo)
    assert not SLOW_IMPORTS & imports(repo, "status")  # the change has left its answer
    cache, expected = repo.path / ".git/mission/cache", answers(repo)
    assert {"summaries", "mission-m"} < {path.name for path in cache.iterdir()}
    for damage in (
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"planned", b"blocked").replace(b"later7", b"later8"),
        lambda data: b"\0\xff" * 50,
    ):
        for path in cache.iterdir():
            path.write_bytes(damage(path.read_bytes()))

        assert answers(repo) == expected
        assert not SLOW_IMPORTS & (imports(repo, "status") | imports(repo, "list"))

    shutil.rmtree(cache)
    cache.write_text("No folder can be made here.")
    assert answers(repo) == expected
    assert "pydantic" in imports(repo, "status")


def test_a_large_mission_costs_each_feature_no_more_git_processes(machine):
    def processes(count):
        repo, trace = machine.repo(f"repo{count}"), machine.folder / f"trace{count}"
        repo.create(*(feature(f"f{n}", needs=None) for n in range(count)), checks=["true"])
        repo.mission("run", env={"GIT_TRACE": str(trace)})
        ran = [line for line in trace.read_text().splitlines() if "built-in: git " in line]
        return sum("for-each-ref" not in line for line in ran)  # the loop also looks by the clock

    assert (processes(7) - processes(2)) / 5 <= 16


def test_the_open_reader_sees_what_other_processes_do(repo):
    opened = Repo.open(repo.path)
    assert opened.branch_tip("side") is None
    first = repo.commit({"new": "1\n"})
    repo.git("branch", "side")
    assert opened.branch_tip("side") == first
    second = repo.commit({"new": "2\n"})
    repo.git("branch", "-f", "side")
    repo.git("gc", "-q", "--prune=now")

    assert opened.branch_tip("side") == second
    assert opened.reader.contents([f"{second}:new", f"{second}:no such"]) == [b"2\n", None]
    for revision in "side~1", "side^{tree}", f"v1-g{first[:8]}", "side\nmain", "side:new":
        assert opened.branch_tip(revision) is None
    with pytest.raises(GitFailed, match="no upstream"):
        opened.reader.ids("side@{upstream}")
    assert opened.branch_tip("side") == second
