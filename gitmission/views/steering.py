"""What an edit or a revert did."""

from typing import TYPE_CHECKING

from gitmission.model.text import listing
from gitmission.views.status import brief
from gitmission.views.terminal import Line

if TYPE_CHECKING:
    from gitmission.ops.edit import Edited
    from gitmission.ops.revert import Reverted


def edited(result: "Edited", dry_run: bool) -> list[Line]:
    if not result["changes"]:
        return ["The plan is unchanged."]
    changes: list[Line] = [f"  {change}" for change in result["changes"]]
    if dry_run:
        return [("This would:", "bold"), *changes]
    return [("Changes:", "bold"), *changes, "", *brief(result["status"])]


def reverted(result: "Reverted") -> list[Line]:
    name, commit, status = result["feature"], result["commit"], result["status"]
    states = {row["id"]: row["status"] for row in status["features"]}
    dependants = listing([f"{other} ({states[other]})" for other in result["dependants"]], 40)
    full = f"{status['id']}/{name}"
    return [
        f"Reverted {name} in {commit[:8]}." if commit else f"Reverted {name}, which had no commit.",
        f"These depend on it: {dependants}." if dependants else "Nothing depends on it.",
        f"Build it again with `git mission retry {full}`, or drop it with `cancel`.",
        "",
        *brief(status),
    ]
