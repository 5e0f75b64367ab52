"""The ids that a shell offers. They come from the same cached answers as `status`."""

import contextlib
from collections.abc import Callable, Iterable

import click

from gitmission.errors import MissionError
from gitmission.ops.project import Project

Source = Callable[[Project], Iterable[str]]


def offering(*sources: Source) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
        with contextlib.suppress(MissionError):
            project = Project()
            return [
                name for source in sources for name in source(project) if name.startswith(typed)
            ]
        return []

    return complete


def missions(project: Project) -> list[str]:
    from gitmission.ops import status

    return [summary["id"] for summary in status.missions(project)]


def features(project: Project) -> list[str]:
    """With the mission's id before them, where several missions are under way."""
    from gitmission.ops import status

    names = _under_way(project)
    rows = [(name, row["id"]) for name in names for row in status.status(project, name)["features"]]
    return [own if len(names) == 1 else f"{name}/{own}" for name, own in rows]


def items(project: Project) -> list[str]:
    from gitmission.ops import status

    rows = [row for name in _under_way(project) for row in status.status(project, name)["items"]]
    return [row["id"] for row in rows if row["status"] == "open"]


def tasks(project: Project) -> list[str]:

    return list(project.tasks.stored())[-200:]


def agents(project: Project) -> list[str]:
    from gitmission.agents import registry

    return registry.names(project.settings)


def _under_way(project: Project) -> list[str]:
    from gitmission.ops import status

    ended = ("merged", "cancelled", "damaged")
    return [summary["id"] for summary in status.missions(project) if summary["state"] not in ended]
