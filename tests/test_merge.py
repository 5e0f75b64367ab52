"""`merge` moves the base only to checked work, and leaves the user's own work alone."""


def test_a_mission_merges_only_once_it_is_complete(repo):
    repo.create("a", checks=["test -f README"])
    assert "a has not landed" in repo.mission("merge", code=1).stderr
    assert "a has not landed" in repo.mission("gate", code=1).stdout
    repo.mission("run")
    repo.mission("gate")

    assert repo.json("merge")["state"] == "merged"

    assert repo.git("rev-parse", "main") == repo.git("rev-parse", "mission/m")
    assert (repo.path / "a.txt").exists()
    assert repo.json("merge")["state"] == "merged"


def test_git_merge_is_refused_until_the_mission_is_complete_and_then_noticed(repo):
    repo.agent("build; echo 'left_undone: [The docs]' >>$GIT_MISSION_HANDOFF")
    repo.create("a")
    repo.mission("run", code=1)

    assert "The docs" in repo.run("git", "merge", "mission/m", code=128).stderr
    assert not (repo.path / "a.txt").exists()

    repo.commit({"own.txt": "mine\n"})
    repo.mission("dismiss", repo.json("items")[0]["id"], "--reason", "Later.")
    repo.git("merge", "--no-edit", "mission/m")
    assert repo.status()["state"] == "merged"
