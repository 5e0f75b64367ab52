"""Repositories as they come: each works through to its merge, or is refused with the cause."""

import shutil
from pathlib import Path

import gating
import pytest
import real
from harness import Checkout, alive, script, until

MOVE_ON = ("commit", "-qm", "Move on", "--allow-empty", "--no-verify")


def through_to_merge(repo, check="true", work="", **plan):
    """One feature that its agent commits, one that it leaves, and a base that moves meanwhile."""
    commit = "git -c core.safecrlf=false add -A && git commit -qm Mine || say no"
    repo.agent(f"{work}\nbuild; [ $F = b ] || {{ {commit}; }}")
    repo.settings(limits={"attempts": 1})
    repo.create("a", "b", checks=[check], **plan)
    repo.mission("run")
    repo.git("-c", "user.name=T", "-c", "user.email=t@example.com", *MOVE_ON)
    repo.mission("merge")
    assert {"a.txt", "b.txt"} <= set(
        repo.git("ls-tree", "--full-tree", "--name-only", "main").split()
    )
    assert repo.git("status", "--porcelain", "-uno") == ""


def use_git(machine, which):
    anywhere = Checkout(machine, machine.folder)
    real.put_on_path(anywhere, real.installed("git", which))
    machine.env["PATH"] = anywhere.env["PATH"]


def clone(machine, *options):
    origin = machine.repo("origin")
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.commit({"in/one": "1\n", "out/two": "2\n"})
    origin.git("clone", "-q", *options, origin.path.as_uri(), machine.folder / "repo")
    return Checkout(machine, machine.folder / "repo")


def test_work_in_the_pool_follows_a_moved_repository_and_not_a_copy(repo):
    repo.create()
    Path(repo.json("take", "a")["path"], "mine.txt").write_text("Mine.\n")
    copy = Checkout(repo.machine, shutil.copytree(repo.path, repo.folder / "copy"))
    copy.mission("cancel", "m")
    repo.path = repo.path.rename(repo.folder / "moved")

    repo.mission("handoff", "a", "-m", "Mine.")

    assert "mine.txt" in repo.files()
    assert "prunable" not in repo.git("worktree", "list")


def test_a_renamed_base_stays_guarded_and_the_plan_can_follow_it(machine, tools):
    repo = gating.unfinished(machine, tools)
    repo.git("branch", "-m", "main", "trunk")
    assert "may not reach trunk" in repo.run("git", "merge", "mission/m", code=128).stderr

    gating.finish(repo)
    assert "git mission edit m" in repo.mission("merge", code=1).stderr
    renaming = {"GIT_EDITOR": "f() { sed 's/^base: main/base: trunk/' $1 >new; mv new $1; }; f"}
    repo.mission("edit", env=renaming)
    repo.mission("merge")
    assert "a.txt" in repo.files("trunk")


def test_sha256_and_reftable(machine):
    use_git(machine, "git-newest")
    repo = machine.repo("repo", "--object-format=sha256", "--ref-format=reftable")

    through_to_merge(repo)

    repo.mission("clean")
    repo.git("fsck", "--strict")


@pytest.mark.parametrize("git", ["git-oldest", "git-newest"])
def test_a_shallow_partial_and_sparse_clone(machine, git):
    use_git(machine, git)
    repo = clone(machine, "--depth=1", "--filter=blob:none", "--sparse")
    repo.git("sparse-checkout", "set", "--sparse-index", "in")

    through_to_merge(repo, "test -f out/two", "[ $F = a ] || { echo 3 >>out/two; touch out/new; }")

    assert repo.git("show", "main:out/two") == "2\n3"
    assert "out/new" in repo.files("main")
    assert not (repo.path / "out").exists()
    assert repo.git("rev-parse", "--is-shallow-repository") == "true"


def test_a_file_for_git_lfs_lands_as_a_pointer(repo):
    real.put_on_path(repo, real.installed("git-lfs"))
    repo.git("lfs", "install")
    repo.git("lfs", "track", "*.bin")
    repo.git("add", ".gitattributes")
    repo.commit({"old.bin": "old\n"})

    through_to_merge(repo, "grep -x old old.bin", "echo $F >$F.bin")

    assert repo.git("show", "main:b.bin").startswith("version https://git-lfs")
    assert (repo.path / "b.bin").read_text() == "b\n"
    assert len(repo.files("main")) == 7
    assert not (repo.path / "dev").exists()


def test_the_worktrees_of_a_bare_clone_share_one_record_and_one_lock(machine):
    origin, top = machine.repo("origin"), Checkout(machine, machine.folder / "proj")
    origin.git("clone", "-q", "--bare", ".", top.path / ".bare")
    top.write({".git": "gitdir: ./.bare\n"})
    top.git("worktree", "add", "-q", "main")
    top.git("worktree", "add", "-q", "other")
    main, other = (Checkout(machine, top.path / name) for name in ("main", "other"))
    main.agent('touch "$T/in"; await go; build')
    main.create()
    other.settings()

    running = other.start("run")
    until((machine.folder / "in").exists)
    assert "already running" in main.mission("run", code=1).stderr
    (machine.folder / "go").touch()
    assert running.wait() == 0
    other.mission("merge")

    assert (main.path / "a.txt").exists() and not (other.path / "a.txt").exists()
    assert top.status()["state"] == "merged"
    top.git("worktree", "remove", "--force", "main")  # now only the bare HEAD names the base
    other.create("b", id="n", base="main")
    other.mission("run")
    other.mission("merge")
    assert "b.txt" in top.files("main")


def test_a_detached_head_needs_a_named_base_and_stays_where_it_is(repo):
    repo.git("switch", "-q", "--detach")
    plan = "{title: T, features: [{id: a, description: A.}]}"
    assert "HEAD is detached" in repo.mission("create", "-", stdin=plan, code=2).stderr
    assert repo.git("branch", "--list", "mission*") == ""

    through_to_merge(repo, base="main")

    assert repo.git("branch", "--show-current") == ""
    assert not (repo.path / "a.txt").exists()


def test_autocrlf_no_user_name_and_a_subfolder_of_an_awkward_path(machine):
    top = machine.repo("it's [a] $repo é")
    top.commit({"sub/file": "1\n"})
    (machine.home / ".gitconfig").write_text(
        "[user]\nuseConfigOnly = true\n[core]\nautocrlf = true\nsafecrlf = true\n"
        "[diff]\nrelative = true\n"
    )
    top.settings(limits={"attempts": 1})
    repo = Checkout(machine, top.path / "sub")

    through_to_merge(repo, "test -f sub/file", r"printf 'x\r\n' >$F.crlf")

    assert top.git("cat-file", "-s", "main:b.crlf") == "2"
    assert top.git("log", "-1", "--format=%an", "mission/m") == "git mission"


def test_what_lands_and_the_record_are_signed(repo):
    real.put_on_path(repo, real.system("ssh-keygen"))
    key = repo.folder / "key"
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    (repo.folder / "signers").write_text(f"test@example.com {key.with_suffix('.pub').read_text()}")
    repo.git("config", "gpg.ssh.allowedSignersFile", repo.folder / "signers")
    for name, value in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "1"}.items():
        repo.git("config", name, value)
    start = repo.git("rev-parse", "HEAD")

    through_to_merge(repo)

    assert set(repo.git("log", "--format=%G?", f"{start}..main", "missions").split()) == {"G"}


def test_a_signer_that_hangs_is_named_and_the_work_is_kept(repo):
    hang = f"echo $$ >>{repo.folder}/pids; exec sleep 3600"
    signature = "-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n"
    signer = script(
        repo.folder / "gpg",
        f"""#!/bin/sh
[ ! -e {repo.folder}/locked ] || {{ {hang}; }}
cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '{signature}'
""",
    )
    repo.git("config", "gpg.program", signer)
    repo.git("config", "commit.gpgSign", "true")
    repo.agent('touch "$T/locked"; build; git add -A; git commit -qm Mine')
    repo.create()
    impatient = "from gitmission import cli; from gitmission.git import commits as c\n"
    impatient += "c.SIGNING_TIMEOUT = 2; cli.main()"

    stopped = repo.run("python", "-c", impatient, "run", code=1)

    assert "Signing a commit failed" in stopped.stderr
    assert not any(alive(int(pid)) for pid in (repo.folder / "pids").read_text().split())
    (repo.folder / "locked").unlink()
    repo.mission("run")
    assert repo.calls() == ["a"]
    assert "gpgsig" in repo.git("cat-file", "commit", "mission/m")


def test_neither_commit_hooks_nor_a_filter_that_fails_loses_work(repo):
    for hook in "pre-commit", "commit-msg":
        script(
            repo.path / ".git/hooks" / hook, f"#!/bin/sh\necho $0 >>{repo.folder}/hooked\nexit 1\n"
        )
    repo.write({".git/info/attributes": "*.late filter=broken\n"})
    repo.git("config", "filter.broken.required", "true")
    repo.agent("build; [ -e kept.late ] || { git add -A; git commit -qm No; echo x >kept.late; }")
    repo.create()

    stopped = repo.mission("run", code=1).stderr

    assert "work-1 could not be committed" in stopped and "filter 'broken' failed" in stopped
    repo.write({".git/info/attributes": ""})
    repo.mission("run")
    repo.mission("merge")

    assert (repo.path / "a.txt").exists() and (repo.path / "kept.late").exists()
    assert len((repo.folder / "hooked").read_text().splitlines()) == 1
