"""An agent cannot mark its own work: tell when a command comes from inside a mission."""

import contextlib
import os
from collections.abc import Iterator, Mapping

from gitmission.errors import Refused
from gitmission.git.repo import Repo
from gitmission.local import runs
from gitmission.model.task import TASK


def is_mission_agent(repo: Repo) -> bool:
    return _in_pool(repo) or any(_is_marked(repo, env) for env in _environments(repo))


def refuse_mission_agents(repo: Repo) -> None:
    if is_mission_agent(repo):
        raise Refused(
            "This command changes the record, which a mission's own agents and checks may not do.",
            "Report in the file that $GIT_MISSION_HANDOFF names. `git mission status` still works.",
        )


def _in_pool(repo: Repo) -> bool:
    if repo.git_dir == repo.common or not repo.top.name.startswith(("work-", "check-")):
        return False
    return repo.top.parent == repo.pool


def _is_marked(repo: Repo, env: Mapping[str, str]) -> bool:
    """Another repository's record, such as one that a test makes, is not the agent's own."""
    inside = env.get("GIT_MISSION_ROLE") or env.get(TASK)
    return bool(inside) and env.get("GIT_MISSION_REPO", str(repo.common)) == str(repo.common)


def _environments(repo: Repo) -> Iterator[Mapping[str, str]]:
    """Our own, then our ancestors', since an agent can unset a variable."""
    yield os.environ
    if runs.any_running(repo.local):
        import psutil

        for parent in psutil.Process().parents():
            with contextlib.suppress(psutil.Error):
                yield parent.environ()
