"""A feature is done only when we have measured it."""

from harness import feature

BOTH = ["scrutiny", "user-testing"]


def test_a_plan_becomes_one_checked_commit_a_feature(repo):
    repo.create(
        feature("a", verify=["test -f a.txt"], fulfills=["A-1"]),
        feature("b", needs=["a"], fulfills=["B-1"]),
        checks=["test -f README"],
        validators=BOTH,
        assertions=[
            {"id": "A-1", "text": "a is there.", "run": "grep -q a a.txt"},
            {"id": "B-1", "text": "b is there."},
        ],
    )
    before = repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")

    assert "Next: git mission merge m" in repo.mission("run").stdout

    status = repo.status()
    assert (status["state"], status["blockers"]) == ("complete", [])
    assert [a["status"] for a in status["assertions"]] == ["passed", "passed"]
    assert [f["kind"] for f in status["features"]] == ["work", "work", *BOTH]
    assert status["usage"] == {"cost_usd": None, "input_tokens": None, "output_tokens": None}
    trailers = repo.git(
        "log", "--reverse", "--format=%(trailers:separator=%x2C)", "main..mission/m"
    )
    assert trailers.split("\n") == [
        "Mission: m,Mission-Feature: a",
        "Mission: m,Mission-Feature: b",
    ]
    assert (repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")) == before
    assert "Did a." in repo.prompt("b")


def test_a_false_done_is_sent_back_with_the_output_and_the_earlier_work(repo):
    repo.agent("if [ $N = 1 ]; then echo wrong >a.txt; echo x >first.txt; ok; else build; fi")
    noisy = "seq 40000; echo not ok 7; echo it is not a; seq 40000; exit 1"
    repo.create(feature("a", verify=[f"grep -x a a.txt || {{ {noisy}; }}"]))

    repo.mission("run")

    assert "    not ok 7\n    it is not a" in repo.prompt("a", 2)
    assert len(repo.prompt("a", 2)) < 20_000
    assert "first.txt" in repo.files()
    assert repo.git("rev-list", "--count", "main..mission/m") == "1"
    assert [a["result"] for a in repo.json("show", "a")["history"]] == ["failed", "landed"]
    assert "We ran `grep" in repo.mission("show", "a").stdout


def test_a_failed_feature_holds_back_only_what_needs_it(repo):
    repo.settings(limits={"attempts": 2})
    repo.create(feature("a", verify=["test -f right"]), feature("b", needs=["a"]), "c")

    done = repo.mission("run", code=1)

    assert repo.features() == {"a": "failed", "b": "pending", "c": "done"}
    assert "Next: git mission retry m/a" in done.stdout
    assert "a.txt" not in repo.files()
    repo.agent("touch right; build")
    repo.mission("retry", "a", "--note", "Make the file right.")
    repo.mission("run")
    assert "Make the file right." in repo.prompt("a", 3)


def test_all_that_an_agent_leaves_lands_and_outlives_clean(repo):
    """It commits and fails; then edits again without committing, under a hook that refuses."""
    repo.agent("""
        if [ $N = 1 ]; then
          echo one >a.txt; git add a.txt; git commit -qm Mine; git rev-parse HEAD >$T/first; exit 1
        fi
        printf '#!/bin/sh\\nexit 1\\n' >$T/repo/.git/hooks/pre-commit; chmod +x $T/repo/.git/hooks/*
        echo two >>a.txt; echo new >b.txt; git commit -qam Refused; ok
    """)
    repo.create("a")

    repo.mission("run")
    repo.mission("merge")
    cleaned = repo.mission("clean").stdout

    assert (repo.path / "a.txt").read_text() == "one\ntwo\n"
    assert (repo.path / "b.txt").read_text() == "new\n"
    first = (repo.folder / "first").read_text().strip()
    assert repo.git("for-each-ref", "--contains", first, "refs/mission-kept")
    assert "refs/mission-kept" in cleaned
    assert repo.git("branch", "--format=%(refname:short)").split() == ["main", "missions"]
    assert len(repo.git("worktree", "list").split("\n")) == 1


def test_a_second_attempt_that_changes_nothing_lands_the_first_ones_commit(repo):
    repo.agent("[ $N = 1 ] || { ok; exit; }; touch kept; git add .; git commit -qm Mine; exit 1")
    repo.create("a")
    repo.mission("run")
    assert "kept" in repo.files()


def test_a_worktree_that_is_deleted_under_its_agent_costs_only_that_attempt(repo):
    repo.agent('build; test $N = 2 || { git add -A; git commit -qm A; rm -rf "$PWD"; }')
    repo.create("a")

    assert [f["attempts"] for f in repo.json("run")["features"]] == [2]


def test_words_are_no_result(repo):
    repo.agent("""case $F in
        asks) echo 'Which database should I use?' ;;
        echoes) cat $T/prompts/$F.$N; echo 'I could not finish.' ;;
        idle) ok ;;
        gives-up) echo x >x; say 'outcome: failure' 'summary: Too hard.' ;;
        esac""")
    repo.settings(limits={"attempts": 1})
    chain = [feature("b", needs=["asks"]), feature("c", needs=["b"])]
    repo.create("asks", "echoes", "idle", "gives-up", *chain)

    shown = repo.mission("run", code=1).stdout

    assert sorted(repo.calls()) == ["asks", "echoes", "gives-up", "idle"]
    assert "done" not in repo.features().values()
    for cause in "Which database should I use?", "changed nothing", "Too hard.":
        assert cause in shown
    assert repo.git("rev-parse", "mission/m") == repo.git("rev-parse", "main")


def test_a_check_sees_only_what_lands(repo):
    """An ignored file in the agent's worktree cannot make it pass."""
    repo.commit({".gitignore": "local\n"})
    repo.agent("touch local; build")
    repo.settings(limits={"attempts": 1})
    repo.create(feature("a", verify=["test -f local"]))
    repo.mission("run", code=1)
    assert repo.features() == {"a": "failed"}


def test_a_plain_list_runs_in_order_and_independent_features_together(repo):
    repo.agent("""touch $T/began-$F
        case $F in x) await began-y ;; y) await began-x ;; last) cat x.txt y.txt || exit ;; esac
        build""")
    repo.create("x", "y", {"id": "last", "description": "Comes after both."})
    repo.mission("run", "-j", "3")
    assert repo.calls()[2:] == ["last"]


def test_a_slip_in_the_handoff_costs_a_correction_and_no_attempt(repo):
    repo.agent("""if [ -f a.txt ]; then say 'outcome: Success' 'summary: Done.'
        else echo a >a.txt; say 'outcome: success' 'sumary: Done.'; fi""")
    repo.create("a")
    repo.mission("run")
    assert "did you mean 'summary'" in repo.prompt("a")
    assert repo.status()["features"][0]["attempts"] == 1


def test_a_project_can_override_a_prompt(repo):
    repo.write({".gitmission/prompts/worker.md": 'Use tabs.\n{% include "default/worker.md" %}'})
    repo.create("a")
    repo.mission("run")
    assert repo.prompt("a").startswith("Use tabs.\nYou are building one feature")


def test_an_agent_cannot_change_the_record(repo):
    repo.agent("""
        git mission cancel m/b 2>>$T/refusals
        (cd $T/repo; env -i PATH="$PATH" HOME="$HOME" git mission cancel m/b 2>>$T/refusals)
        git mission status --json >$T/seen; build""")
    repo.create("a", feature("b", needs=["a"], agent="quiet"))
    repo.settings(agents={"quiet": {"command": str(repo.agent(name="quiet"))}})

    repo.mission("run")

    assert (repo.folder / "refusals").read_text().count("may not do") == 2
    assert '"running"' in (repo.folder / "seen").read_text()
    assert repo.features() == {"a": "done", "b": "done"}
