"""A commit of the user's files as they are now. Their index and their branches stay as they are."""

import shutil
import tempfile
from pathlib import Path

from gitmission.git import commits, plumbing
from gitmission.git.repo import Output, Repo
from gitmission.local.places import private
from gitmission.rules import files


def take(repo: Repo, head: str) -> str:
    """`head` itself if nothing differs. Ignored files, and new secret ones, are left out."""
    with tempfile.TemporaryDirectory(dir=private(repo.local)) as folder:
        index = Path(folder, "index")
        if (repo.git_dir / "index").exists():  # a copy spares git from reading unchanged files
            shutil.copy2(repo.git_dir / "index", index)

        def git(*args: str, stdin: bytes = b"") -> Output:
            env = {"GIT_INDEX_FILE": str(index)}
            return repo.run("-c", "core.splitIndex=false", *args, stdin=stdin, env=env)

        git("add", "-A")
        listed = git("diff-index", "--cached", "--name-only", "--diff-filter=A", "-z", head, "--")
        added = listed.fields
        if unwanted := {*files.matching(files.LITTER, added), *filter(files.is_secret, added)}:
            paths = plumbing.fields(unwanted)
            git("update-index", "--force-remove", "-z", "--stdin", stdin=paths)
        tree = git("write-tree").text
    if tree == commits.tree_of(repo, head):
        return head
    return commits.commit(repo, tree, [head], "Snapshot of the working files\n")
