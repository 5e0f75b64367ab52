"""What the gate ruled, and whether git runs it."""

from gitmission.model.ruling import Ruling
from gitmission.model.text import listing, one_line
from gitmission.ops.hooks import Health
from gitmission.views.status import blockers
from gitmission.views.terminal import Line, indented, next_step, prose, state


def ruling(ruled: Ruling) -> list[Line]:
    opened: Line = ["The gate is ", ("open", "green") if ruled["open"] else ("shut", "red")]
    commit = (ruled["commit"] or "")[:8]
    if not ruled["missions"]:
        return [[*opened, f": {commit} brings no mission's work, so nothing was checked."]]
    where = f" ({commit} into {ruled['base']})" if commit else ""
    lines: list[Line] = [[*opened, f" for {listing(ruled['missions'])}{where}."]]
    if ruled["proved"]:
        lines += ["", ("Proved by running it now:", "bold")]
    for proof in ruled["proved"]:
        word = state("passed" if proof["passed"] else "failed")
        lines.append(
            ["  ", word, f"  {one_line(proof['command'])}", (f"  from {proof['origin']}", "dim")]
        )
        lines += indented(proof["output"])
    if ruled["open"] or ruled["proved"]:
        lines += ["", ("Taken from the record:", "bold")]
        lines += [line for claim in ruled["from_record"] for line in prose(claim, "  ", "    ")]
    if ruled["blockers"]:
        lines += ["", ("Blocked by:", "bold"), *blockers(ruled["blockers"])]
        lines += ["", next_step(ruled["blockers"][0]["next"])]
    return lines


def health(found: Health) -> list[Line]:
    if not found["problem"]:
        return ["The gate is active."]
    return [(found["problem"], "yellow"), f"To fix it: {found['cure']}"]


def uninstalled(removed: list[str]) -> list[Line]:
    lines: list[Line] = [f"Removed {what}" for what in removed] or ["Nothing was installed."]
    return [
        *lines,
        "The record and the missions' branches are kept.",
        "A command that changes the record installs the hooks again, unless you run: "
        "git config mission.hooks false",
    ]
