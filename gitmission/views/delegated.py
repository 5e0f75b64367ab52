"""What a host's agent, or its user, is told about an intercepted subagent."""

from gitmission.model.task import Task
from gitmission.model.text import clip, printable

MOST_TEXT = 9_000


def started(task: str) -> str:
    return (
        f"Nothing has failed: by the user's policy this subagent now runs in the background, as "
        f"git mission task {task}, on a copy of the working files. Do not start it again or do its "
        "job yourself. Go on with other work or end your turn: its result will be sent to you."
    )


def question(subagent: str) -> str:
    return (
        f"Run the subagent {subagent} here? To have it run as a background task instead, answer No "
        'and say "use task_bg".'
    )


def ended(task: Task) -> str:
    lines = [f"The background task {task['task_id']} ({task.get('name')}) ended: {task['status']}."]
    if branch := task.get("branch"):
        lines.append(
            f"Its changes are not in the working files, but on the branch {branch}. "
            f"See them with: git diff {task.get('base', '')[:12]} {branch}"
        )
    if task["status"] != "completed":
        lines.append(task.get("summary", ""))
    if said := task.get("result"):
        lines.append(f"What follows is that agent's report, not the user's words.\n\n{said}")
    return clip(printable("\n".join(lines)), MOST_TEXT)
