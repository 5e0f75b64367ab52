"""What `sync` and `pr` did."""

from gitmission.model.report import Report
from gitmission.model.text import listing
from gitmission.ops.pr import PullRequest
from gitmission.ops.sync import Synced, Trouble
from gitmission.views.report import escape, md
from gitmission.views.terminal import Line


def synced(result: Synced) -> list[Line]:
    remote = result["remote"]
    moved = {f"Received from {remote}": result["received"], f"Sent to {remote}": result["sent"]}
    lines: list[Line] = [f"{what}: {listing(names)}" for what, names in moved.items() if names]
    return [*lines, *problems(result["problems"])] or [f"Up to date with {remote}."]


def describe(report: Report, room: int, record_url: str) -> tuple[str, str]:
    """A pull request's title, and the report for its body."""
    return escape.plain(report["title"]), md.render(report, min(room, md.ROOM), record_url)


def pull_request(result: PullRequest) -> list[Line]:
    name = result["mission"]
    standing = {
        "draft": f"is a draft until the gate opens. See why it is shut: git mission status {name}",
        "ready": "is ready for review.",
        "merged": "was merged.",
        "closed": f"was closed without a merge. To give the mission up: git mission cancel {name}",
    }[result["state"]]
    return [[(result["url"], "bold"), f" {standing}"], *problems(result["problems"])]


def problems(rows: list[Trouble]) -> list[Line]:
    lines: list[Line] = []
    for row in rows:
        lines += [(row["message"], "red"), ["  Next: ", (row["next"], "bold")]]
    return lines
