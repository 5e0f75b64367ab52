"""Run git, and find the repository."""

import os
import re
import subprocess
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gitmission.errors import BadInput, GitFailed
from gitmission.git import reader
from gitmission.local import places
from gitmission.model.names import slug

if TYPE_CHECKING:
    from git.cmd import _AutoInterrupt as Process

OURS = "GIT_MISSION_WRITING"
"""Set for our own git commands, so that our hooks let them pass."""
# What a hook or an alias inherits, and would turn a command on the wrong worktree.
# fmt: off
INHERITED = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
    "GIT_PREFIX", "GIT_REFLOG_ACTION", "GIT_EXTERNAL_DIFF",
)
_QUIET = (
    "-c", "core.hooksPath=/dev/null", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
    "-c", "core.filesRefLockTimeout=5000", "-c", "core.packedRefsTimeout=5000",
    "-c", "log.showSignature=false", "-c", "color.ui=false", "--literal-pathspecs",
)
# fmt: on
_READS_AS_REVISION = re.compile(r"[^\w/.+-]|\.\.|-g[0-9a-fA-F]+$")  # main~1, or v1-2-gabc123
_DOCTOR = "Remove the cause and run the command again. `git mission doctor` may find it."


class Output(NamedTuple):
    status: int
    data: bytes
    error: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The parts of output asked for with -z."""
        return os.fsdecode(self.data).split("\0")[:-1]


class Git:
    """Git commands in one folder."""

    def __init__(self, top: Path, git_dir: Path | None = None) -> None:
        self.top = top
        self._where = ["-C", str(top), *([f"--git-dir={git_dir}"] if git_dir else [])]

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return self.run(*args, stdin=stdin).text

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        ok: tuple[int, ...] | None = (0,),
        env: dict[str, str] | None = None,
        as_user: bool = False,
        timeout: float | None = None,
    ) -> Output:
        """`ok=None` accepts any exit status.

        `as_user` runs it as if typed, with the user's hooks and terminal. Otherwise it has a
        session of its own, so that Ctrl-C cannot stop it halfway through a write.
        """
        command = _start(
            [*self._where, *(() if as_user else _QUIET), *args], bool(stdin), env, as_user
        )
        assert command.proc
        try:
            data, error = command.proc.communicate(stdin or None, timeout)
        except subprocess.TimeoutExpired:
            import psutil

            from gitmission.local.processes import end

            root = psutil.Process(command.proc.pid)
            end([root, *root.children(recursive=True)], command.proc)
            raise GitFailed(f"git {args[0]} gave no answer in {timeout:g} s.", _DOCTOR) from None
        output = Output(command.proc.returncode, data, error.decode(errors="replace").strip())
        if ok is not None and output.status not in ok:
            verb = next(arg for arg in args if not arg.startswith("-") and "=" not in arg)
            raise GitFailed(f"git {verb} failed: {output.error or output.text}", _DOCTOR)
        return output

    def ask(self, *args: str, stdin: bytes = b"", may_fail: bool = False) -> Output:
        """`run`, for a command that only reads. It spares loading GitPython, and its checks."""
        env = None  # a copy costs as much as the rest of the call
        if not os.environ.keys().isdisjoint(INHERITED):
            env = {name: value for name, value in os.environ.items() if name not in INHERITED}
        answer = _ask(*self._where, *_QUIET, *args, stdin=stdin, env=env)
        if answer.status and not may_fail:
            raise GitFailed(f"git {args[0]} failed: {answer.error}", _DOCTOR)
        return answer

    def commit_of(self, revision: str) -> str | None:
        asked = f"{revision}^{{commit}}"
        found = self.ask("rev-parse", "-q", "--verify", "--end-of-options", asked, may_fail=True)
        return found.text or None

    def is_ancestor(self, commit: str, of: str) -> bool:
        asked = ("merge-base", "--is-ancestor", commit, of)
        return commit == of or self.ask(*asked, may_fail=True).status == 0

    def current_branch(self) -> str | None:
        name = self.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).text
        return name.removeprefix("refs/heads/") or None


class Ref(NamedTuple):
    commit: str
    checked_out_in: str


class Repo(Git):
    """The user's repository, seen from the checkout in which the command was given."""

    def __init__(self, top: Path, git_dir: Path, common: Path) -> None:
        super().__init__(top, git_dir)
        self.git_dir = git_dir
        self.common = common
        self.local = common / "mission"
        """Tasks, locks and caches: shared by the clone's worktrees, and never committed."""
        self.reader = reader.Reader(["git", *self._where, *_QUIET])

    @classmethod
    def open(cls, path: str | Path = ".") -> "Repo":
        asked = ["--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel"]
        found = _ask("-C", str(path), "rev-parse", *asked)
        lines = found.text.split("\n")
        if len(lines) < 2:
            hint = "Go to your project's folder, or make a repository there with: git init"
            raise BadInput(found.error.removeprefix("fatal: "), hint)
        if not os.path.isabs(lines[0]):
            raise BadInput("This git is too old.", "Install git 2.38 or newer.")
        git_dir, common, *top = map(Path, lines)
        return cls(top[0] if top else git_dir, git_dir, common)

    def refs(self, *patterns: str, newest_first: bool = False, below: str = "") -> dict[str, Ref]:
        """By their full names. With `below`, only those whose commits that one holds."""
        asked = ["--sort=-committerdate"] if newest_first else []
        if below:
            asked.append(f"--merged={below}")
        form = "--format=%(refname) %(objectname) %(worktreepath)"
        listed = self.ask("for-each-ref", form, *asked, *patterns)
        rows = (line.split(" ", 2) for line in listed.text.split("\n") if line)
        return {name: Ref(commit, place) for name, commit, place in rows}

    def branch_tip(self, name: str) -> str | None:
        return self.ref_tip(f"refs/heads/{name}")

    def ref_tip(self, ref: str) -> str | None:
        if _READS_AS_REVISION.search(ref):
            found = self.refs(ref).get(ref)
            return found.commit if found else None
        return self.reader.ids(ref)[0]

    @cached_property
    def config(self) -> dict[str, str]:
        """Keys are in lower case. One without a value is `true`."""
        entries = (e.partition("\n") for e in _ask(*self._where, "config", "-z", "--list").fields)
        return {key: value if valued else "true" for key, valued, value in entries}

    def enabled(self, key: str) -> bool:
        return self.config.get(key, "").lower() not in ("", "false", "no", "off", "0")

    def reread_config(self) -> None:
        vars(self).pop("config", None)

    @cached_property
    def git_version(self) -> str:
        return self.ask("version").text

    def git_is_at_least(self, version: tuple[int, int]) -> bool:
        return tuple(map(int, re.findall(r"\d+", self.git_version)[:2])) >= version

    @property
    def record_branch(self) -> str:
        return self.config.get("mission.branch", "missions")

    @property
    def record_ref(self) -> str:
        return f"refs/heads/{self.record_branch}"

    @cached_property
    def checkout(self) -> Path:
        """The user's own checkout, also when the command is given in a worktree of ours."""
        if self.git_dir == self.common or self.top.parent.parent != (ours := places.home()):
            return self.top
        every = self.worktrees()
        return next((path for path in every if path.parent.parent != ours), every[0])

    @cached_property
    def pool(self) -> Path:
        """Where our worktrees are: this repository's share of `$GIT_MISSION_HOME`."""
        import hashlib

        project = self.common.parent if self.common.name.startswith(".") else self.common
        key = hashlib.sha256(bytes(self.common)).hexdigest()[:10]
        return places.home() / f"{slug(project.name)}-{key}"

    def worktrees(self) -> list[Path]:
        """Every checkout of the repository, the main one first."""
        entries = self("worktree", "list", "--porcelain", "-z").split("\0\0")
        paths = (e.split("\0") for e in entries if e)
        return [Path(p[0].removeprefix("worktree ")) for p in paths if "bare" not in p]


def _start(
    args: list[str], piped: bool, env: dict[str, str] | None = None, as_user: bool = False
) -> "Process":
    from git.cmd import Git as GitPython

    return GitPython().execute(
        ["git", *args],
        as_process=True,
        istream=subprocess.PIPE if piped else None,
        env=dict.fromkeys(INHERITED) | {OURS: "1"} | (env or {}),
        start_new_session=not as_user,
    )


def _ask(*args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> Output:
    """For the questions that a cached answer needs: importing GitPython would double its time."""
    try:
        done = subprocess.run(
            ["git", *args], capture_output=True, input=stdin, env=env, start_new_session=True
        )
    except FileNotFoundError:
        raise BadInput("git is not on PATH.", "Install git 2.38 or newer.") from None
    return Output(done.returncode, done.stdout, done.stderr.decode(errors="replace").strip())
