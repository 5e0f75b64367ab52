"""Let a feature go on in its agent's session, which is tied to the worktree that it ran in."""

from gitmission.local.tasks import Tasks
from gitmission.model.job import AgentResult, Resume
from gitmission.model.mission import Mission
from gitmission.model.record import Feature, Usage


def last_session(tasks: Tasks, feature: Feature, agent: str) -> Resume | None:
    """None if another agent has worked on it since, or it ran in another clone."""
    last = next((a for a in reversed(feature.attempts) if a.session), None)
    if not (last and last.session and last.agent == agent):
        return None
    task = tasks.stored(last.task).get(last.task)
    usage = Usage.total([a.usage for a in feature.attempts if a.session == last.session])
    place = task.get("worktree") if task else None
    return Resume(session=last.session, worktree=place, usage=usage) if place else None


class Homes:
    """The worktrees of the latest sessions whose work may yet be sent back."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._paths: dict[str, str] = {}

    def note(self, result: AgentResult) -> None:
        self._paths.pop(result.feature, None)
        if result.session:
            self._paths[result.feature] = result.worktree

    def of_others(self, mission: Mission, feature: Feature) -> list[str]:
        known = (mission.features.get(name) for name in self._paths)
        open_ = [f.id for f in known if f and f.builds and f.status == "pending"]
        self._paths = {name: self._paths[name] for name in open_[-self._most :]}
        return [path for name, path in self._paths.items() if name != feature.id]
