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
    repo.create(feature("a", verify=["grep -x a a.txt || { echo it is not a; exit 1; }"]))

    repo.mission("run")

    assert "    it is not a" in repo.prompt("a", 2)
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
