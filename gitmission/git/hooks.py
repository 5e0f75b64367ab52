"""Put the gate where git runs it, beside whatever hooks are there, and take it out again."""

import os
import shlex
import sys
from pathlib import Path

from gitmission.git import hook_folder
from gitmission.git.hook_folder import HookFolder
from gitmission.git.repo import Repo
from gitmission.local import places

MAIN = "reference-transaction"
NAMES = (MAIN, "pre-push", "pre-rebase")
CONFIG_HOOKS_SINCE = (2, 54)


def script(name: str, kept: str = "") -> str:
    """hooks/gate, filled in. `kept` is shell text for the path of a hook to run after it."""
    values = {
        "hook": name,
        "python": shlex.quote(sys.executable),
        "program": shlex.quote(str(Path(__file__).parents[1] / "hook.py")),
        "kept": kept or "''",
    }
    text = (places.shipped("hooks") / "gate").read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"@{key}@", value)
    return text


def folder(repo: Repo, top: Path | None = None) -> HookFolder:
    """Where git looks for hook files when it is run in the checkout `top`."""
    top = top or repo.top
    chosen = repo.config.get("core.hookspath")
    path = repo.common / "hooks" if chosen is None else top / os.path.expanduser(chosen)
    return HookFolder(repo, top, path.resolve())


def differs_by_checkout(repo: Repo) -> bool:
    return not repo.config.get("core.hookspath", "/").startswith(("/", "~"))


def missing(repo: Repo) -> list[str]:
    """The hooks in which git, run in this checkout, does not reach the gate."""
    here = folder(repo)
    absent = [name for name in NAMES if not here.runs(name)]
    if any(_in_config(repo, name) for name in absent) and _reads_config_hooks(repo):
        return [name for name in absent if not _in_config(repo, name)]
    return absent


def can_install(repo: Repo, name: str) -> bool:
    return folder(repo).may_hold(name) or _reads_config_hooks(repo)


def install(repo: Repo) -> None:
    """As far as it can be done without changing a tracked file or a folder that others share."""
    if repo.top == repo.git_dir and repo.enabled("core.bare"):
        return  # a server's repository takes `install_on_server`
    if _reads_config_hooks(repo):
        for name in NAMES:
            _configure(repo, name)
        here = folder(repo)
        if here.private and not here.taken(MAIN):  # for an older git, such as an editor's
            here.put(MAIN, script(MAIN, here.kept_word(MAIN)))
        return
    for top in repo.worktrees() if differs_by_checkout(repo) else [repo.top]:
        if top.is_dir() and not top.is_relative_to(places.home()):
            install_in(repo, top)


def install_in(repo: Repo, top: Path) -> None:
    here = folder(repo, top)
    for name in NAMES:
        if here.may_hold(name):
            here.put(name, script(name, here.kept_word(name)))


def install_on_server(repo: Repo) -> Path | None:
    """Returns the hook's path. None where it cannot be put in."""
    here = folder(repo)
    name = "pre-receive"
    if here.may_hold(name):
        here.put(name, script(name, here.kept_word(name)))
    return here.path / name if here.runs(name) else None


def cover_worktree(repo: Repo, top: Path) -> None:
    """A relative core.hooksPath, such as husky's, leaves a new worktree without any hook."""
    if differs_by_checkout(repo) and wanted(repo) and not _reads_config_hooks(repo):
        install_in(repo, top)


def wanted(repo: Repo) -> bool:
    return "mission.hooks" not in repo.config or repo.enabled("mission.hooks")


def uninstall(repo: Repo) -> list[str]:
    """Returns what was taken out."""
    folders = [HookFolder(repo, repo.top, (repo.common / "hooks").resolve())]
    folders += [folder(repo, top) for top in repo.worktrees()]
    removed = [str(path) for one in folders for path in one.take_out((*NAMES, "pre-receive"))]
    hook_folder.stop_ignoring(repo)
    for name in NAMES:
        _stored(repo, name).unlink(missing_ok=True)
        if not repo.run("config", "--remove-section", _section(name), ok=None).status:
            removed.append(f"{_section(name)} in git's config")
    repo.reread_config()
    return removed


def _reads_config_hooks(repo: Repo) -> bool:
    return repo.git_is_at_least(CONFIG_HOOKS_SINCE)


def _section(name: str) -> str:
    return f"hook.git-mission-{name}"


def _stored(repo: Repo, name: str) -> Path:
    return repo.local / "hooks" / name


def _in_config(repo: Repo, name: str) -> bool:
    switch = f"{_section(name)}.enabled"
    on = switch not in repo.config or repo.enabled(switch)
    return on and f"{_section(name)}.event" in repo.config and _stored(repo, name).exists()


def _configure(repo: Repo, name: str) -> None:
    text = os.fsencode(script(name))
    stored = _stored(repo, name)
    if not stored.exists() or stored.read_bytes() != text:
        places.replace(stored, text)
    if f"{_section(name)}.event" not in repo.config:
        # Git adds the hook's arguments at the end. The path is relative, so that clones can move.
        path = f'"$(git rev-parse --git-common-dir)/{stored.relative_to(repo.common)}"'
        skip = '[ "$GIT_MISSION_WRITING" ]'
        if name == MAIN:
            skip += ' || [ "$1" != prepared ]'
        command = f'{skip} || {{ gate={path}; [ ! -f "$gate" ]; }} || sh "$gate"'
        repo("config", f"{_section(name)}.command", command)
        repo("config", f"{_section(name)}.event", name)
        repo.reread_config()
