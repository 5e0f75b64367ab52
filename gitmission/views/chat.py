"""How a `chat` ended."""

from gitmission.ops.chat import Chatted
from gitmission.views.terminal import Line, next_step


def chatted(done: Chatted) -> list[Line]:
    lines: list[Line] = []
    if done["exit_status"]:
        lost = " If it has lost that session, add --fresh." if done["resumed"] else ""
        lines.append((f"{done['agent']} exited with {done['exit_status']}.{lost}", "yellow"))
    if done["problem"]:
        lines.append((f"It did not land: {done['problem']}", "red"))
    if done["landed"]:
        lines.append(("It passed the checks, and has landed.", "green"))
    elif done["branch"]:
        lines.append(f"The changes are kept on the branch {done['branch']}.")
    return [*lines, next_step(done["next"])] if done["next"] else lines
