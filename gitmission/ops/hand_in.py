"""`take` and `handoff` for an agent, which has to be told the job and cannot wait for checks."""

import threading
from functools import partial
from typing import Any

from gitmission.errors import MissionError
from gitmission.model.handoff import Handoff
from gitmission.model.names import new_id
from gitmission.model.task import Started
from gitmission.ops import artifacts, find, supervisor, take
from gitmission.ops.project import Project
from gitmission.ops.run import RunOptions, prepare
from gitmission.rules import by_hand


def take_with_brief(project: Project, feature: str) -> dict[str, Any]:
    taken = take.take(project, feature)
    mission = project.record.load(taken["mission"])
    found = mission.features[taken["feature"]]
    return {
        **taken,
        "goal": mission.head.goal,
        "description": found.description,
        "notes": found.notes,
        "findings": [
            f"{i.description}\n{i.detail}" for i in mission.open_items() if i.fix == found.id
        ],
        "assertions": [a.model_dump() for a in mission.assertions_of(found)],
        "must_pass": [*found.verify, *found.also_verify, *mission.head.checks],
        "artifacts": [artifact["name"] for artifact in artifacts.listed(project, mission.id)],
    }


def start(project: Project, feature: str, said: Handoff) -> Started:
    """Hand the feature in as a background task, whose result says whether it landed."""
    mission, found = find.feature(project, feature)
    by_hand.require_may_hand_in(prepare(project, mission.id, RunOptions(jobs=0)), found)
    full = f"{mission.id}/{found.id}"
    held = supervisor.claim(project, new_id("t"), "handoff", project.agent or "person", name=full)
    return supervisor.detach(project, held, partial(_carry_out, full, said))


def _carry_out(
    feature: str, said: Handoff, project: Project, held: supervisor.Claim, _: threading.Event
) -> None:
    tasks = project.tasks
    with supervisor.supervising(project, held):
        try:
            take.handoff(project, feature, said)
        except MissionError as error:  # the task's summary has room for its start alone
            tasks.answer(held.task).write_text(str(error), "utf-8", "replace")
            raise
        tasks.finish(held.task, "completed", summary=f"{feature} landed")
