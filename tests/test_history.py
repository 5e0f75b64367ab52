"""`log` and `blame` tell what happened, and why a line is there."""

from harness import feature

FILE = "src/naïve notes.txt"


def sources(repo, *args):
    return [(row["mission"], row["feature"]) for row in repo.json("blame", *args)["lines"]]


def test_the_log_lists_events_and_filters_them_by_feature(repo):
    repo.agent(
        "build; [ $F = b ] || echo 'left_undone: [Write the manual.]' >>$GIT_MISSION_HANDOFF"
    )
    repo.create("a", feature("b", needs=["a"]))
    repo.create("a", id="other")
    repo.settings(triage=False)
    repo.mission("run", "m", code=1)
    (item,) = repo.json("items", "m")
    repo.mission("dismiss", item["id"], "--reason", "Later.")

    events = [row["event"] for row in repo.json("log", "m")]
    of_a = [row["event"] for row in repo.json("log", "m/a")]

    assert events[0] == "create with 2 features"
    assert events.index("land a") < events.index("land b")
    assert "create with 1 feature" not in events
    assert of_a == [events[0], "land a", f"dismiss {item['id']}: Later."]
    assert repo.mission("log", "m", "-n", "1").stdout.endswith(f"  {events[-1]}\n")
    assert "no feature 'z'" in repo.mission("log", "m", "--feature", "z", code=2).stderr


def test_blame_traces_lines_through_a_squash_for_as_long_as_it_can(repo):
    repo.commit({FILE: "by hand\n"})
    repo.agent(f'echo "from $F" >>"{FILE}"; build')
    assertion = {"id": "A-1", "text": "a is there.", "run": "test -f a.txt"}
    repo.create(feature("a", fulfills=["A-1"]), feature("b", needs=["a"]), assertions=[assertion])
    repo.mission("run")
    exact = [(None, None), ("m", "a"), ("m", "b")]

    assert sources(repo, FILE, "--rev", "mission/m") == exact
    assert sources(repo, "a.txt") == [("m", "a")]
    assert "--rev mission/ID" in repo.mission("blame", "z.txt", code=2).stderr

    repo.git("merge", "--squash", "mission/m")
    repo.git("commit", "-q", "--no-edit")
    repo.write({FILE: "new\n" + (repo.path / FILE).read_text()})
    assert sources(repo, FILE) == [(None, None), *exact]
    shown = repo.run("git", "-C", "src", "mission", "blame", FILE[4:], "-L", "3,3").stdout
    assert shown.startswith("m/a 3) from a\n\nm/a\n  asked    Build a.\n  it said  Did a.\n")
    assert "A-1 (passed) a is there." in shown
    assert "m/handoffs/a.t-" in shown

    repo.git("clone", "-q", "--no-local", "--single-branch", ".", "../later")
    repo.path = repo.folder / "later"
    repo.git("fetch", "-q", "origin", "missions:missions")
    assert sources(repo, "a.txt") == [("m", "a")]
    last = repo.json("blame", FILE)["lines"][-1]
    assert (last["mission"], last["feature"], last["candidates"]) == ("m", None, ["a", "b"])
