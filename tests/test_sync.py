"""Two clones share missions through a remote."""

import json
import shutil

import pytest
from gating import finish
from harness import Checkout, feature, script, until


@pytest.fixture
def clones(repo):
    """Two clones of one bare remote."""
    repo.settings()
    repo.commit({".gitmission.yaml": (repo.path / ".gitmission.yaml").read_text()})
    repo.git("clone", "-q", "--bare", ".", "../hub.git")
    repo.git("remote", "add", "origin", repo.folder / "hub.git")
    repo.git("clone", "-q", "../hub.git", "../other")
    return repo, Checkout(repo.machine, repo.folder / "other")


def on_hub(repo):
    return repo.git("-C", "../hub.git", "branch", "--format=%(refname:short)").split()


def plan(*features, **more):
    specs = [feature(f) if isinstance(f, str) else f for f in features]
    return json.dumps({"id": "m", "title": "A mission", "validators": [], "features": specs} | more)


def edit(clone, *features, **more):
    clone.mission("edit", "m", "--file", "-", stdin=plan(*features, **more))


def on_branch(clone, files):
    clone.git("switch", "-q", "mission/m")
    clone.commit(files)
    clone.git("switch", "-q", "main")


def test_a_fresh_clone_takes_over_a_mission_once_it_has_approved_the_commands(clones):
    one, two = clones
    one.agent("if [ $F = b ]; then echo x >b.txt; else build; fi")
    one.settings(limits={"attempts": 1})
    one.create("a", feature("b", needs=["a"], verify=[f"touch {one.folder}/ran"]))
    one.mission("run", code=1)
    one.mission("retry", "b")
    one.mission("pause")

    assert one.json("sync")["sent"] == ["mission/m", "missions"]
    assert on_hub(one) == ["main", "mission/m", "missions"]
    two.git("fetch", "-q")
    assert two.json("report")["blockers"][0]["message"] == "b has not landed"
    assert "Received from origin: missions, mission/m" in two.mission("sync").stdout
    assert two.status()["state"] == "paused"

    two.agent()
    assert f"touch {one.folder}/ran" in two.mission("run", code=1).stderr
    assert not (one.folder / "ran").exists()
    two.mission("run", "--trust")
    two.mission("sync")
    one.mission("sync")
    assert (one.status()["state"], one.calls()) == ("complete", ["a", "b", "b"])

    # Merged on the forge, which deletes the branch.
    one.git("-C", "../hub.git", "branch", "-M", "mission/m", "main")
    assert one.json("sync")["sent"] == ["missions"]
    two.mission("sync")
    assert (two.status()["state"], on_hub(one)) == ("merged", ["main", "missions"])


def test_a_command_that_arrives_during_a_run_does_not_run(clones):
    one, two = clones
    one.agent("await go; build")
    one.create()
    one.mission("sync")
    two.mission("sync")
    edit(two, "a", feature("b", verify=[f"touch {one.folder}/ran"]))
    two.mission("sync")
    running = one.start("run")
    until(one.calls)

    one.mission("sync")
    (one.folder / "go").touch()

    assert "came from another clone" in running.communicate(timeout=120)[0]
    assert (running.returncode, (one.folder / "ran").exists()) == (1, False)


def test_changes_in_two_clones_both_survive_and_a_true_conflict_shuts_the_gate(clones):
    one, two = clones
    one.create("a", "b")
    two.create("z", id="apart")
    for clone in one, two, one:
        clone.mission("sync")
    assert [row["id"] for row in one.json("list")] == ["m", "apart"]

    edit(two, "a", "b", "c", title="Second")
    edit(one, "a", "b", title="First")
    one.mission("cancel", "m/b")
    one.mission("run", "m")
    for clone in clones:
        clone.write({"spec.md": f"From {clone.path.name}\n"})
        clone.mission("artifact", "put", "m", "spec.md")
    two.mission("sync")
    named = one.mission("sync", code=1).stdout
    two.mission("sync", code=1)

    assert one.git("rev-parse", "missions") == two.git("rev-parse", "missions")
    assert two.features("m") == {"a": "done", "b": "cancelled", "c": "pending"}
    assert "the title of the mission" in named
    assert "the file artifacts/spec.md" in named
    items = two.json("items", "m")
    assert "First\nThe other version: Second" in "".join(item["detail"] for item in items)
    kept = two.git("grep", "-h", "From", "missions", "--", "m/artifacts")
    assert sorted(kept.split("\n")) == ["From other", "From repo"]
    two.mission("run", "m", code=1)
    two.mission("dismiss", *(f"m/{item['id']}" for item in items), "--reason", "First it is.")
    two.mission("gate", "m")
    two.mission("sync")


def test_a_branch_that_went_two_ways_is_merged_or_left_to_a_person(clones):
    one, two = clones
    one.create()
    one.mission("sync")
    two.mission("sync")
    on_branch(one, {"one.txt": "1\n"})
    on_branch(two, {"two.txt": "2\n"})
    # The other clone pushes between our fetch and our push.
    push = f"env -u GIT_DIR git -C {two.path} push -q --no-verify origin mission/m"
    script(one.path / ".git/hooks/pre-push", f'#!/bin/sh\nrm "$0"\n{push}\n')

    assert "moved meanwhile" in one.mission("sync").stderr
    assert {"one.txt", "two.txt"} <= set(one.files("origin/mission/m"))

    on_branch(one, {"same.txt": "1\n"})
    on_branch(two, {"same.txt": "2\n"})
    one.mission("sync")
    before = two.git("rev-parse", "mission/m"), one.git("rev-parse", "mission/m")
    assert "changed same.txt on mission/m" in two.mission("sync", code=1).stdout
    one.mission("sync", code=1)
    assert two.git("rev-parse", "mission/m", "origin/mission/m") == "\n".join(before)
    two.git("switch", "-q", "mission/m")
    two.git("merge", "-X", "ours", "--no-edit", "origin/mission/m")
    two.mission("sync")
    assert two.json("items") == []

    one.mission("sync")
    two.git("commit", "-q", "--amend", "-m", "Rewritten")
    assert "git push --force-with-lease origin mission/m" in two.mission("sync", code=1).stdout
    two.git("push", "-q", "--force-with-lease", "origin", "mission/m")
    one.mission("sync")
    assert one.git("rev-parse", "mission/m") == two.git("rev-parse", "mission/m")


def test_no_secret_file_is_pushed_and_the_users_hook_has_its_say(clones):
    one, _ = clones
    one.commit({"deploy/.env": "TOKEN=1\n"})
    one.git("rm", "-q", "deploy/.env")
    one.git("commit", "-qm", "Oops")
    one.create("secrets")

    assert "its history holds deploy/.env" in one.mission("sync", code=1).stdout
    assert on_hub(one) == ["main", "missions"]

    one.mission("cancel", "m")
    script(one.path / ".git/hooks/pre-push", "#!/bin/sh\necho not today >&2; exit 1\n")
    assert "not today" in one.mission("sync", code=1).stderr
    assert "did you mean 'origin'" in one.mission("sync", "orign", code=2).stderr


def test_a_complete_missions_deleted_branch_is_not_brought_back(clones):
    one, behind = clones
    one.create()
    one.mission("sync")
    behind.mission("sync")
    one.mission("run")
    one.git("push", "-q", "origin", "mission/m")
    one.git("-C", "../hub.git", "branch", "-D", "mission/m")

    assert "git mission merge m --already" in one.mission("sync", code=1).stdout
    assert on_hub(one) == ["main", "missions"]

    one.git("-C", "../hub.git", "branch", "-f", "main", one.git("rev-parse", "mission/m"))
    behind.mission("sync")
    assert (behind.status()["state"], on_hub(one)) == ("merged", ["main", "missions"])


def test_a_plain_pull_of_a_mission_finished_elsewhere_is_judged_by_the_newest_record(clones):
    one, early = clones
    one.agent("build; echo 'left_undone: [docs]' >>$GIT_MISSION_HANDOFF")
    one.create()
    one.mission("sync")
    early.mission("sync")
    one.mission("run", code=1)
    one.mission("sync")
    one.git("clone", "-q", "--no-local", "../hub.git", "../late")
    late = Checkout(one.machine, one.folder / "late")
    late.mission("sync")
    finish(one).mission("sync")
    # The forge squashes it and deletes the branch, so `early` never gets its commits.
    blind = Checkout(one.machine, shutil.copytree(early.path, one.folder / "blind"))
    message = one.git("log", "-1", "--format=M (#1)%n%n%B", "mission/m")
    hub = Checkout(one.machine, one.folder / "hub.git")
    squash = hub.git("commit-tree", "-p", "main", "-m", message, "mission/m^{tree}")
    reworded = hub.git("commit-tree", "-p", "main", "-m", "M (#1)", "mission/m^{tree}")
    hub.git("branch", "-D", "mission/m")

    hub.git("update-ref", "refs/heads/main", reworded)
    assert "--already" in blind.mission("sync", code=1).stdout
    assert "lacks commits that have landed" in blind.mission("run", code=1).stderr
    assert blind.status()["next"] == "git mission sync"
    assert blind.json("merge", "--already", reworded)["state"] == "merged"

    hub.git("update-ref", "refs/heads/main", squash)
    early.git("pull", "-q")
    assert [(row["state"], row["done"]) for row in early.json("list")] == [("merged", 1)]

    late.git("pull", "-q", "origin", "main")  # this fetches no record
    assert "got past the gate" in late.mission("status").stdout
    late.mission("sync")
    assert "got past the gate" not in late.mission("status").stdout


def test_twenty_changes_at_once_from_two_worktrees_are_kept_or_refused(repo):
    names = [f"f{n}" for n in range(20)]
    repo.create(*names)
    repo.git("worktree", "add", "-q", "../linked")
    places = [repo, Checkout(repo.machine, repo.folder / "linked")]
    started = {}
    for n, name in enumerate(names):
        changed = (feature(one, milestone="new") if one == name else one for one in names)
        (repo.folder / name).write_text(plan(*changed))
        change = ["edit", "--file", repo.folder / name] if n < 4 else ["cancel", name]
        started[name] = places[n % 2].start(*change)

    said = {name: process.communicate(timeout=240)[0] for name, process in started.items()}

    rows = repo.status()["features"]
    changed = [r["id"] for r in rows if r["milestone"] == "new" or r["status"] == "cancelled"]
    assert changed == [name for name, process in started.items() if process.returncode == 0]
    assert len(changed) == 17
    assert all("would undo an earlier edit" in said[n] for n in names if n not in changed)
