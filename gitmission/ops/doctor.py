"""`doctor`: find what is wrong with the set-up, and its cure."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypedDict

from gitmission.agents import registry
from gitmission.engine import leftovers, recovery
from gitmission.errors import MissionError
from gitmission.git import commits, repair, worktree
from gitmission.local import places, processes, runs
from gitmission.local.settings import FILE
from gitmission.model.settings import Settings
from gitmission.model.text import count, listing
from gitmission.ops import hooks, runner
from gitmission.ops.caller import refuse_mission_agents
from gitmission.ops.project import Project

OLDEST_GIT = (2, 38)
Level = Literal["ok", "absent", "warning", "fault", "fixed"]


class Check(TypedDict):
    name: str
    status: Level
    message: str
    cure: str
    fixable: bool
    """Whether `--fix` applies the cure."""


class Diagnosis(TypedDict):
    ok: bool
    """False while a fault remains."""
    checks: list[Check]


@dataclass(frozen=True)
class _Finding:
    status: Level
    message: str
    cure: str = "git mission doctor --fix"
    remedy: Callable[[], object] | None = None


_Examination = Callable[[Project], Iterator[_Finding]]


def doctor(project: Project, fix: bool = False) -> Diagnosis:
    """Changes nothing, unless `fix` asks for the cures that can lose nothing."""
    if fix:
        refuse_mission_agents(project.repo)
    examinations: dict[str, _Examination] = {
        "git": _git,
        "settings": _settings,
        "record": _record,
        "hooks": _hooks,
        "agents": _agents,
        "processes": _processes,
        "worktrees": _worktrees,
    }
    checks = [
        Check(
            name=name,
            status=found.status,
            message=found.message,
            cure="" if found.status in ("ok", "fixed") else found.cure,
            fixable=found.remedy is not None,
        )
        for name, examine in examinations.items()
        for found in (_treated if fix else _examined)(project, examine)
    ]
    return Diagnosis(ok=all(check["status"] != "fault" for check in checks), checks=checks)


def _examined(project: Project, examine: _Examination) -> list[_Finding]:
    findings: list[_Finding] = []
    try:
        findings.extend(examine(project))
    except (MissionError, OSError) as error:
        findings.append(_fault(error))
    return findings


def _treated(project: Project, examine: _Examination) -> list[_Finding]:
    """A fault counts as fixed only when a second look no longer finds it."""
    before = _examined(project, examine)
    failures = []
    if not (curable := [found for found in before if found.remedy]):
        return before
    for remedy in filter(None, (found.remedy for found in curable)):
        try:
            remedy()
        except (MissionError, OSError) as error:
            failures.append(_fault(error))
    after = _examined(project, examine)
    remaining = {found.message for found in after}
    cured = [_Finding("fixed", f.message) for f in curable if f.message not in remaining]
    return [*cured, *failures, *after]


def _fault(error: MissionError | OSError) -> _Finding:
    if isinstance(error, MissionError):
        return _Finding("fault", error.message, error.hint)
    return _Finding("fault", str(error), "Remove the cause, then run: git mission doctor")


def _git(project: Project) -> Iterator[_Finding]:
    version = project.repo.git_version
    if not project.repo.git_is_at_least(OLDEST_GIT):
        yield _Finding("fault", f"{version} is too old.", "Install git 2.38 or newer.")
    else:
        yield _Finding("ok", version)
    if commits.identity_env(project.repo):
        cure = "git config --global user.name NAME; git config --global user.email ADDRESS"
        yield _Finding("warning", "git has no name for you, so commits get a stand-in.", cure)


def _settings(project: Project) -> Iterator[_Finding]:
    if checks := project.settings.checks:
        yield _Finding("ok", f"valid, with {count(len(checks), 'check')}")
    else:
        written = (project.checkout / FILE).exists()
        cure = f"Add your test command to `checks` in {FILE}." if written else "git mission init"
        yield _Finding("warning", "There are no checks, unless a plan names its own.", cure)


def _record(project: Project) -> Iterator[_Finding]:
    tip = project.unguarded_writer.writable_tip()
    summaries = project.record.summaries()
    in_use = [summary["id"] for summary in summaries if summary["state"] != "merged"]
    damaged = {name: found for name in in_use if (found := repair.damage(project.record, name))}
    for name, message in damaged.items():
        remedy = partial(repair.restore, project.unguarded_writer, name)
        yield _Finding("fault", message, remedy=remedy)
    if not damaged:
        held = f"{count(len(summaries), 'mission')} on the branch {project.repo.record_branch}"
        yield _Finding("ok", held if tip else "none yet")
    local = project.repo.local
    for name in (summary["id"] for summary in summaries):
        if runs.last_published(local, name) and not runs.lock(local, name).held():
            clear_up = partial(runner.clear_up, project, name)
            yield _Finding("fault", f"The runner of {name} died.", remedy=clear_up)


def _hooks(project: Project) -> Iterator[_Finding]:
    health = hooks.health(project)
    if not health["problem"]:
        yield _Finding("ok", "git runs the gate")
        return
    remedy = partial(hooks.repair, project) if health["repairable"] else None
    in_use = (project.repo.local / "hooks.lock").exists() or project.record.tip()
    if remedy and not in_use:
        message = "not installed yet; the first command that writes will do it"
        yield _Finding("absent", message, health["cure"], remedy)
    else:
        level: Level = "warning" if health["active"] else "fault"
        yield _Finding(level, health["problem"], health["cure"], remedy)


def _agents(project: Project) -> Iterator[_Finding]:
    try:
        settings = project.settings
    except MissionError:  # reported above
        settings = Settings()
    default = [settings.default_agent] if settings.default_agent else []
    choices = [default, *filter(None, settings.roles.values())]
    relied_on: set[str] = set()
    for choice in dict.fromkeys(map(tuple, choices)):
        try:
            relied_on.update(registry.usable(list(choice), settings))
        except MissionError as error:
            yield _fault(error)
    with ThreadPoolExecutor() as threads:
        names = registry.names(settings)
        for findings in threads.map(lambda n: _agent(project, n, settings, n in relied_on), names):
            yield from findings


def _agent(project: Project, name: str, settings: Settings, relied_on: bool) -> list[_Finding]:
    own = registry.own(name, settings)
    try:
        if not registry.installed(name, settings):
            cure = registry.way_to_get(name, settings)
            return [_Finding("absent", f"{name} is not installed", cure)]
        registry.require_script(name, settings, project.checkout)
        about = "a program of yours" if own.command else registry.version(name, settings)
    except MissionError as error:
        return [_Finding("fault" if relied_on else "warning", error.message, error.hint)]
    found = [_Finding("ok", f"{name}: {about}")]
    if own.bypass:
        cure = f"Remove `bypass` from agents.{name}, unless `wrap` confines it."
        found.append(_Finding("warning", f"{name} runs with its permission checks off.", cure))
    if keys := registry.inherited_keys(name, settings):
        found.append(_Finding("warning", keys, ""))
    return found


def _processes(project: Project) -> Iterator[_Finding]:
    if found := leftovers.orphans(project.repo):
        message = (
            f"Processes have outlived their agent or check: {listing([str(p.pid) for p in found])}"
        )
        yield _Finding("fault", message, remedy=partial(processes.end, found))
    else:
        yield _Finding("ok", "none left over")


def _worktrees(project: Project) -> Iterator[_Finding]:
    repo = project.repo
    places.require_home_outside(repo.checkout)
    home = places.home()
    nearest = next(folder for folder in (home, *home.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        cure = "Set GIT_MISSION_HOME to a folder that you can write to."
        yield _Finding("fault", f"Worktrees cannot be made in {home}.", cure)
        return
    kept = [path for path in repo.worktrees() if path.parent == repo.pool and path.exists()]
    yield _Finding("ok", f"{count(len(kept), 'worktree')} in {home}")
    for path in leftovers.uncleared(repo):
        message = f"{path} was left by a process that died, and its work is not committed."
        yield _Finding("fault", message, remedy=partial(recovery.evict, repo, "*"))
    for path in leftovers.vanished(repo):
        remedy = partial(worktree.forget, repo, path)
        yield _Finding("warning", f"git still lists {path}, which is gone.", remedy=remedy)
    for path in leftovers.set_aside(repo):
        cure = "Save what you need from it, then delete it."
        yield _Finding("warning", f"git has forgotten the worktree that is now {path}.", cure)
