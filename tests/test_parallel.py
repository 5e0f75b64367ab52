"""Features are built side by side, in the order that ends soonest, and never land red."""

from harness import feature, until

BOTH = ["scrutiny", "user-testing"]
# Until b, c, d and so on wait in the queue, the check of a's work does not end.
HOLD = "if [ -f a.txt ]; then touch {0}/held; until [ -e {0}/go ]; do sleep 0.05; done; fi"

LANDED = """landed() {
    until git log mission/m | grep -q "Mission-Feature: $1$"; do sleep 0.05; done
}
"""


def results(repo, name):
    return [attempt["result"] for attempt in repo.json("show", name)["history"]]


def lines(repo, name):
    return (repo.folder / name).read_text().splitlines()


def run_until_queued(repo, count):
    """Run with a check that holds the queue until `count` features wait behind it."""
    runner = repo.start("run", "-j", "8")

    def queued():
        rows = repo.status()["features"]
        return sum(row.get("activity", {}).get("phase") == "queued" for row in rows)

    inbox = repo.path / ".git/mission/inbox/m"
    until(lambda: len(list(inbox.glob("*.json"))) > count and queued() == count)
    (repo.folder / "go").touch()
    return runner.communicate(timeout=120)[0]


def test_validators_and_fixes_go_first_then_the_longest_chain_then_the_plan(repo):
    issue = "'issues: [{severity: blocking, description: Wrong.}]'"
    repo.agent(f"build; [ $F != first ] || say 'outcome: success' 'summary: Done.' {issue}")
    repo.create(
        feature("early", milestone="two"),
        feature("late", milestone="two"),
        feature("first", milestone="one"),
        feature("second", milestone="two", needs=["first"]),
        feature("third", milestone="two", needs=["second"]),
        validators=["scrutiny"],
    )

    repo.mission("run", "-j", "1")

    started = [line.split()[1].split("-")[0] for line in lines(repo, "calls")]
    assert started == ["first", "fix", "scrutiny", "second", "early", "late", "third", "scrutiny"]


def test_no_slot_waits_for_the_slowest_and_worktrees_are_reused(repo):
    repo.agent('pwd >>"$T/places"; [ $F != slow ] || await e; build; touch "$T/$F"')
    repo.create("slow", "b", feature("c", needs=["b"]), "d", feature("e", needs=["c", "d"]))

    repo.mission("run", "-j", "2")

    assert set(repo.features().values()) == {"done"}
    assert len(set(lines(repo, "places"))) == 2


def test_validators_run_beside_each_other_and_later_work_and_review_no_commit_twice(repo):
    meet = 'touch "$T/$GIT_MISSION_ROLE"; await scrutiny; await user-testing; await later'
    repo.agent(
        '[ $F = a ] || { await scrutiny; await user-testing; touch "$T/later"; }; build',
        scrutiny=f'{meet}; cat .mission-handoff/commits.txt >>"$T/reviewed"; ok',
        user_testing=f'echo $(git rev-parse HEAD) $GIT_MISSION_ASSERTIONS >>"$T/tried"; {meet}; ok',
    )
    repo.create(
        feature("a", milestone="one", fulfills=["A-1", "A-2"]),
        feature("b", milestone="two", needs=["a"]),
        validators=BOTH,
        assertions=[
            {"id": "A-1", "text": "a works."},
            {"id": "A-2", "text": "a is there.", "run": f"git rev-parse HEAD >>{repo.folder}/ran"},
        ],
    )

    repo.mission("run")

    tip, first = repo.git("rev-list", "main..mission/m").split()
    assert sorted(lines(repo, "reviewed")) == sorted([first, tip])
    assert lines(repo, "tried") == [f"{first} A-1", f"{tip} A-1"]
    assert lines(repo, "ran") == [first, tip]


def test_work_that_waits_together_is_checked_together_and_only_the_culprit_pays(repo):
    log = repo.folder / "passed"
    check = f"{HOLD.format(repo.folder)}; test ! -e bad && git rev-parse HEAD^{{tree}} >>{log}"
    repo.agent("[ $F = a ] || await held; build; rm -f bad; [ $F$N != e1 ] || touch bad")
    repo.create(*"abcdefgh", checks=[check])

    output = run_until_queued(repo, 7)

    assert "together; splitting them" in output
    attempts = {row["id"]: row["attempts"] for row in repo.status()["features"]}
    assert attempts == dict.fromkeys("abcdfgh", 1) | {"e": 2}
    assert sorted(repo.calls()) == sorted("abcdeefgh")
    moves = repo.git("reflog", "--format=%T", "mission/m").split()
    assert sorted(moves) == sorted(lines(repo, "passed"))
    assert len(moves) < 9
    assert repo.git("rev-list", "--count", "main..mission/m") == "8"


def test_a_pass_is_remembered_by_tree_and_command_and_a_failure_is_not(repo):
    log = repo.folder / "ran"
    repo.settings(limits={"attempts": 2})
    repo.agent("echo a >a.txt; ok")
    repo.create(feature("a", verify=[f"echo passes >>{log}", f"echo fails >>{log}; false"]))

    repo.mission("run", code=1)

    assert lines(repo, "ran") == ["passes"] + ["fails"] * 4  # twice an attempt


def test_the_loser_of_a_conflict_goes_again_for_free_and_markers_never_land(repo):
    repo.agent(
        LANDED
        + """case $F$N in
        a1) await b; echo a >README; ok 'Rewrote the first line.' ;;
        b1) touch "$T/b"; landed a; echo b >README; ok ;;
        b2) cp README "$T/seen"; ok ;;
        b3) printf 'a\\nb\\n' >README; ok ;;
    esac"""
    )
    repo.settings(limits={"attempts": 2})
    repo.create("a", "b")

    repo.mission("run")

    assert results(repo, "b") == ["raced", "failed", "landed"]
    assert "\n- README\n" in repo.prompt("b", 2)
    assert "landed first:\n\n- a: Rewrote the first line." in repo.prompt("b", 2)
    assert {"a", "b", "======="} < set(lines(repo, "seen"))
    assert "conflict markers are left in README" in repo.prompt("b", 3)
    assert repo.git("show", "mission/m:README") == "a\nb"
    assert "<<<<<<<" not in repo.git("log", "-p", "mission/m")


def test_features_that_all_want_one_file_all_land_within_one_attempt(repo):
    repo.agent("{ grep -x '[a-j]' list; echo $F; } | sort -u >new; mv new list; ok")
    repo.settings(limits={"attempts": 1})
    repo.create(*"abcdefghij")

    repo.mission("run", "-j", "4")

    assert repo.git("show", "mission/m:list").split() == list("abcdefghij")
    assert max(repo.calls().count(name) for name in "abcdefghij") == 2


def test_of_two_that_break_together_the_later_goes_back(repo):
    repo.commit({"old": "kept\n"})
    repo.agent(
        LANDED
        + """case $F$N in
        a1) await b; build ;;
        b1) touch "$T/b"; landed a; rm old; build ;;
        b2) echo kept >old; ok ;;
    esac"""
    )
    repo.create(feature("a", verify=["test -f old"]), "b")

    repo.mission("run")

    assert (results(repo, "a"), results(repo, "b")) == (["landed"], ["raced", "landed"])
    assert "`test -f old` exited with 1 once merged with work that landed" in repo.prompt("b", 2)
    assert "landed first:\n\n- a: Did a." in repo.prompt("b", 2)


def test_a_verify_that_later_work_has_overtaken_is_held_against_nobody(repo):
    repo.agent(
        LANDED
        + """case $F in
        a) build ;;
        renames) mv a.txt b.txt; ok ;;
        slow) landed renames; build ;;
    esac"""
    )
    repo.create(feature("a", verify=["test -f a.txt"]), feature("renames", needs=["a"]), "slow")

    repo.mission("run")

    assert results(repo, "slow") == ["landed"]


def test_a_feature_that_others_keep_breaking_cannot_starve(repo):
    """x must count the others' files, and one more is ready to land during each of its tries."""
    others = [feature(f"o{n}", needs=[f"o{n - 1}"] * (n > 1)) for n in range(1, 5)]
    repo.agent(
        LANDED
        + """case $F in
        x) ls | grep -c ^o >count; touch "$T/x$N"; await o$N; ok
           [ $N = 3 ] || landed o$N
           [ $N != 3 ] || until ls "$T"/repo/.git/mission/inbox/m/*; do sleep 0.05; done ;;
        *) [ $F = o4 ] || await x${F#o}; build; touch "$T/$F" ;;
    esac"""
    )
    repo.settings(limits={"attempts": 2})
    repo.create(feature("x", verify=["[ $(ls | grep -c ^o) = $(cat count) ]"]), *others)

    repo.mission("run", code=None)

    assert results(repo, "x") == ["raced", "failed", "landed"]


def test_a_base_that_conflicts_is_merged_by_a_fix_and_only_the_resolution_is_reviewed(repo):
    repo.agent("""case $F in a) echo ours >README; ok ;; *) echo both >README; ok ;; esac""")
    repo.create("a", validators=["scrutiny"], checks=["test -f README"])
    repo.mission("run")
    repo.commit({"other": "Not ours to review.\n"})
    repo.mission("run")
    assert repo.calls() == ["a"]
    base = repo.commit({"README": "theirs\n"})

    repo.mission("run")

    fix, review = repo.calls()[1], repo.prompt(repo.calls("scrutiny")[1])
    assert "Merge main into the mission" in repo.prompt(fix)
    assert "\n- README\n" in repo.prompt(fix)
    assert repo.git("rev-parse", "mission/m^2") == base
    assert repo.git("show", "mission/m:README", "mission/m:other") == "both\nNot ours to review."
    assert "+both" in review
    assert "Not ours to review" not in review
    assert "All 1 are listed" in review
    assert repo.status()["state"] == "complete"


def test_eight_start_at_once_in_a_clone_whose_config_is_locked(machine):
    origin, repo = machine.repo("origin"), machine.repo()
    repo.git("remote", "add", "origin", origin.path)
    repo.git("fetch", "-q", "origin")
    repo.git("branch", "-u", "origin/main")
    repo.git("config", "branch.autoSetupMerge", "always")
    repo.agent('touch "$T/$F"; git branch --show-current >>"$T/on"; '
               "for other in a b c d e f g h; do await $other; done; build")  # fmt: skip
    repo.create(*"abcdefgh")
    (repo.path / ".git/config.lock").touch()

    repo.mission("run", "-j", "8")

    assert [(row["status"], row["attempts"]) for row in repo.status()["features"]] == [
        ("done", 1)
    ] * 8
    assert sorted(lines(repo, "on")) == [f"mission-work/m/{name}" for name in "abcdefgh"]


def test_several_missions_run_in_one_repository_at_once(repo):
    repo.agent("""M=$GIT_MISSION_ID; echo "$PWD $GIT_MISSION_PORT" >"$T/$M-$F"
        for other in m-a m-b n-a n-b; do await $other; done; echo $M >$M-$F; ok""")
    for name in "mn":
        repo.create("a", "b", id=name, checks=["test -f README"], validators=["scrutiny"])

    runners = [repo.start("run", name) for name in "mn"]

    assert [runner.communicate(timeout=120) and runner.returncode for runner in runners] == [0, 0]
    assert [(m["id"], m["state"]) for m in repo.json("list")] == [
        ("m", "complete"),
        ("n", "complete"),
    ]
    assert repo.files("mission/n") == ["README", "n-a", "n-b"]
    places = [lines(repo, name)[0].split() for name in ("m-a", "m-b", "n-a", "n-b")]
    assert [len(set(column)) for column in zip(*places, strict=True)] == [4, 4]
