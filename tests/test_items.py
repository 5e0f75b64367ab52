"""Nothing that an agent says, or that we notice, is dropped."""

import json

from harness import feature


def kinds(repo):
    return sorted(item["kind"] for item in repo.json("items"))


def test_what_is_said_and_noticed_shuts_the_gate_until_fixed_or_dismissed(repo):
    repo.commit({"tests/test_old.py": "", ".github/ci.yml": ""})
    repo.agent("""case $F in
        a) echo a >a.txt; rm tests/test_old.py; echo x >.github/ci.yml
           say 'outcome: partial' 'summary: Mostly.' 'left_undone: [The docs.]' 'issues:' \\
             '- {severity: non_blocking, description: Slow.}' \\
             '- {severity: suggestion, description: Rename it.}' \\
             '- {severity: blocking, description: It leaks.}' ;;
        b) say 'outcome: success' 'summary: Fine.' 'no_change: It was there already.' ;;
        *) build ;; esac""")
    flaky = f"test -e {repo.folder}/once || {{ touch {repo.folder}/once; false; }}"
    repo.create(feature("a", verify=[flaky]), "b")

    repo.mission("run", code=1)

    assert kinds(repo) == ["flaky", "issue", "no_change", "protected", "protected", "undone"]
    (fix,) = [name for name in repo.calls() if name.startswith("fix-")]
    assert "It leaks." in repo.prompt(fix)
    refused = repo.mission("complete", "--json", code=1)
    assert "is not complete" in refused.stderr
    assert {blocker["code"] for blocker in json.loads(refused.stdout)["blockers"]} == {"item"}
    docs, *rest = sorted(repo.json("items"), key=lambda item: item["kind"] != "undone")
    repo.mission("dismiss", *(item["id"] for item in rest), "--reason", "Known.")
    repo.mission("fix", docs["id"])
    repo.mission("run")
    ended = {item["id"]: item for item in repo.json("items", "--all")}
    assert ended[docs["id"]]["status"] == "fixed"
    dismissal = ended[rest[0]["id"]]["dismissal"]
    assert (dismissal["author"], dismissal["reason"]) == ("Test <test@example.com>", "Known.")


def test_a_check_that_fails_on_the_base_stops_the_run_and_fix_goes_first(repo):
    repo.agent("touch mended; build")
    repo.create("a", checks=["test -f mended"])

    assert "before any agent's change" in repo.mission("run", code=1).stdout

    assert repo.calls() == []
    repo.mission("fix", repo.json("items")[0]["id"])
    repo.mission("run")
    assert [name[:3] for name in repo.calls()] == ["fix", "a"]


def test_a_dismissed_check_blames_nobody_until_it_has_passed_and_must_pass_in_the_end(repo):
    repo.agent("""case $F in fix-*) touch mended ;; esac; build""")
    repo.create("a", checks=["test -f mended"])
    repo.mission("run", code=1)
    (item,) = repo.json("items")
    assert item["feature"] == ""
    deferred = repo.json("dismiss", item["id"], "--reason", "A later feature mends it.")
    assert deferred["next"] == "git mission run m"

    status = repo.json("run", code=1)

    assert [f["status"] for f in status["features"]] == ["done"]
    assert [b["code"] for b in status["blockers"]] == ["check"]
    repo.mission(*status["next"].split()[2:])
    repo.mission("run")


def test_a_cancelled_feature_no_longer_blocks_and_a_cancelled_mission_is_final(repo):
    repo.create("a", "b")
    repo.mission("cancel", "b")
    repo.mission("run")
    assert repo.features() == {"a": "done", "b": "cancelled"}

    assert repo.json("cancel", "m")["state"] == "cancelled"
    assert "which is final" in repo.mission("run", "m", code=1).stderr
    assert [(m["id"], m["state"]) for m in repo.json("list")] == [("m", "cancelled")]
