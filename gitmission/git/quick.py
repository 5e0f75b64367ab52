"""Read from git without GitPython, which takes longer to import than a hook may take in all."""

import subprocess

from gitmission.errors import GitFailed
from gitmission.git.repo import Output, Repo


def ask(repo: Repo, *args: str, stdin: bytes = b"") -> Output:
    where = ["-C", str(repo.top), f"--git-dir={repo.git_dir}", "-c", "log.showSignature=false"]
    done = subprocess.run(["git", *where, *args], input=stdin, capture_output=True)
    error = done.stderr.decode(errors="replace").strip()
    if done.returncode:
        raise GitFailed(f"git {args[0]} failed: {error}", "Check the clone with: git fsck")
    return Output(0, done.stdout, error)
