"""Reach the Dask cluster of `run --cluster`."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from gitmission.errors import BadInput
from gitmission.model.mission import Mission
from gitmission.ops.project import Project

if TYPE_CHECKING:
    from gitmission.engine.cluster.executor import Cluster


def connected(
    project: Project, address: str, mission: Mission
) -> AbstractContextManager["Cluster"]:
    """Refuses a cluster on which the mission could not run."""
    if not address.strip():
        raise BadInput("--cluster has no address.", "Give the one that `dask scheduler` prints.")
    try:
        from gitmission.engine.cluster import executor
    except ImportError as error:
        raise BadInput(
            f"--cluster needs Dask, which is missing or broken: {error}.",
            "Add the extra gitmission[cluster]. In git mission's own source folder, run: "
            "uv tool install --force '.[cluster]'",
        ) from None
    return executor.connected(
        address, project.writer, project.checkout, project.settings, mission, project.note
    )
