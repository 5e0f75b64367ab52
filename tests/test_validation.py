"""Fresh validators decide what the checks cannot."""

from harness import feature

BOTH = ["scrutiny", "user-testing"]


def test_a_rounds_findings_become_one_fix_and_the_next_round_sees_only_what_is_new(repo):
    repo.agent(
        scrutiny="""touch vandalised; git switch -qC "own-$F"; case $F in
            *-one-1-*) say 'outcome: failure' 'summary: No.' \\
                'issues: [{severity: blocking, description: It is a stub.}]' ;;
            *-one-2-*) say 'outcome: success' 'summary: Yes.' \\
                'issues: [{severity: non_blocking, description: A nit.}]' ;;
            *) ok ;; esac""",
        user_testing="""echo "$(git rev-parse HEAD) $GIT_MISSION_ASSERTIONS" >>$T/judged; ok
            case $F in *-one-1-*) echo >>$GIT_MISSION_HANDOFF \\
                'issues: [{severity: blocking, description: It does nothing.}]' ;; esac""",
    )
    repo.create(
        feature("a", milestone="one", fulfills=["A"]),
        feature("b", milestone="two", needs=["a"], fulfills=["B"]),
        validators=BOTH,
        assertions=[{"id": "A", "text": "a works."}, {"id": "B", "text": "b works."}],
    )

    status = repo.json("run")

    (fix,) = (name for name in repo.calls() if name.startswith("fix-"))
    assert sorted((i["description"], i["status"], i["fix"]) for i in status["items"]) == [
        ("It does nothing.", "fixed", fix),
        ("It is a stub.", "fixed", fix),
    ]
    assert all(item["description"] in repo.prompt(fix) for item in status["items"])
    first, second = (repo.prompt(name) for name in repo.calls("scrutiny") if "-one-" in name)
    assert "+++ b/a.txt" in first
    assert "+++ b/a.txt" not in second
    assert "+++ b/fix-" in second
    assert f"{repo.git('rev-parse', 'mission/m')} A B" in (repo.folder / "judged").read_text()
    assert "vandalised" not in repo.files()
    assert "own-" not in repo.git("worktree", "list")


def test_a_validator_without_a_usable_verdict_passes_nothing_and_blames_nobody(repo):
    repo.agent(
        scrutiny="""case $N in 1) ;; 2) say '' ;; *) say '{"outcome": "success", "summ' ;; esac""",
        user_testing="say 'outcome: success' 'summary: Looks fine.'",
    )
    repo.create(
        feature("a", fulfills=["A"]), validators=BOTH, assertions=[{"id": "A", "text": "It works."}]
    )

    status = repo.json("run", code=1)

    said = [b["message"] for b in status["blockers"] if b["code"] == "validator"]
    assert len(said) == 2
    assert all("no usable verdict" in message for message in said)
    assert (status["assertions"][0]["status"], status["items"]) == ("pending", [])
    assert [f["status"] for f in status["features"]] == ["done", "failed", "failed"]
    assert repo.json("show", "scrutiny-main-1")["id"] == status["features"][1]["id"]
    repo.run("git", "merge", "mission/m", code=None)
    assert "a.txt" not in repo.files("main")


def test_an_assertion_with_a_command_is_decided_by_it_alone(repo):
    repo.agent(
        "case $F in fix-*) touch wanted ;; esac; build",
        user_testing="say 'outcome: success' 'summary: x' 'assertions: {A: {status: passed}}'",
    )
    repo.create(
        feature("a", fulfills=["A"]),
        validators=["user-testing"],
        assertions=[{"id": "A", "text": "It is there.", "run": "test -f wanted"}],
    )

    status = repo.json("run")

    assert [(i["kind"], i["status"]) for i in status["items"]] == [("assertion", "fixed")]
    assert "wanted" in repo.files()


def test_a_command_that_fails_after_a_finding_shares_its_fix(repo):
    recorded = "until git grep -q '{}' missions -- m/items; do sleep 0.05; done".format
    repo.agent(
        "case $F in fix-*) touch wanted ;; esac; build",
        scrutiny="ok; test -f wanted || echo >>$GIT_MISSION_HANDOFF "
        "'issues: [{severity: blocking, description: A stub.}]'",
        user_testing=f"{recorded('does not hold')}; ok",
    )
    command = f"{recorded('A stub')}; test -f wanted"
    assertions = [{"id": "A", "text": "It is there.", "run": command}]
    repo.create(feature("a", fulfills=["A"]), validators=BOTH, assertions=assertions)

    status = repo.json("run")

    (fix,) = repo.calls()[1:]
    assert [item["fix"] for item in status["items"]] == [fix, fix]


def test_a_persons_commit_at_the_limit_of_rounds_mends_a_failed_assertion(repo):
    failed = "say 'outcome: success' 'summary: x' 'assertions: {A: {status: failed}}'"
    repo.agent(user_testing=f"if test -f mended; then ok; else {failed}; fi")
    repo.settings(limits={"rounds": 1})
    repo.create(feature("a", fulfills=["A"]), assertions=[{"id": "A", "text": "It works."}])
    repo.mission("run", code=1)
    repo.git("switch", "-q", "mission/m")
    repo.commit({"mended": ""})

    assert [item["status"] for item in repo.json("run")["items"]] == ["fixed"]


def test_fixes_of_fixes_end_at_the_limit_of_rounds(repo):
    repo.agent(
        """echo $F >$F.txt
        say 'outcome: success' 'summary: x' "issues: [{severity: blocking, description: After $F}]"
        """
    )
    repo.settings(limits={"rounds": 2})
    repo.create("a")

    assert "limits.rounds" in repo.mission("run", code=1).stdout
    assert len(repo.calls()) <= 3
