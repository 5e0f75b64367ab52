"""What `init` and `clean` did."""

from gitmission.local.settings import FILE
from gitmission.model.text import count, first
from gitmission.ops.clean import LOGS_KEPT, Cleaned
from gitmission.ops.init import Initialised, Posted
from gitmission.views.terminal import Line


def initialised(done: Initialised) -> list[Line]:
    lines: list[Line] = [f"Wrote {FILE}." if done["written"] else f"{FILE} is there already."]
    lines += [f"  setup: {command}" for command in done["setup"]]
    lines += [f"  check: {command}" for command in done["checks"]]
    if not done["checks"]:
        lines.append(
            ("It has no checks. Add your test command: checks decide what is done.", "yellow")
        )
    elif done["written"]:
        lines.append(
            "These are a guess, and the checks decide what is done. Read it, then commit it."
        )
    lines.append("")
    if done["hooks"]:
        lines.append(
            "Git hooks now refuse to merge an unfinished mission (`uninstall` removes them)."
        )
    lines += [
        "To run the gate in CI too: git mission init --ci github (or gitlab)",
        "On a server of your own: git mission init --pre-receive BARE-REPOSITORY",
    ]
    return [
        *lines,
        "",
        ["Next: ", ('git mission plan "GOAL"', "bold"), ", or git mission create PLAN"],
    ]


def posted(done: list[Posted]) -> list[Line]:
    lines: list[Line] = []
    for one in done:
        file = one["file"]
        lines += [f"Wrote {file}." if one["written"] else f"{file} is there already.", one["next"]]
    return lines


def cleaned(done: Cleaned) -> list[Line]:
    lines: list[Line] = [f"Removed {count(len(done['worktrees']), 'worktree')}."]
    if done["logs"]:
        lines.append(f"Removed {count(done['logs'], 'log')} over {LOGS_KEPT.days} days old.")
    if done["branches"]:
        lines += first([f"Archived {branch}" for branch in done["branches"]])
        lines.append(f"Their commits are kept. See them: git for-each-ref {done['kept_under']}")
    return [*lines, *((f"Left: {why}", "yellow") for why in done["left"])]
