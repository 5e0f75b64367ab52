"""What `install` did, and what the user does next."""

from typing import TYPE_CHECKING

from gitmission.views.terminal import Line

if TYPE_CHECKING:
    from gitmission.ops.install import Installed


def installed(result: "Installed") -> list[Line]:
    lines: list[Line] = [[("wrote  ", "green"), path] for path in result["written"]]
    lines = lines or [f"Nothing to change in {result['folder']}."]
    if result["kept"]:
        lines += [[("kept   ", "yellow"), path] for path in result["kept"]]
        lines.append(
            "What is kept is yours. For ours, remove that file or entry and install again."
        )
    lines += ["", *(f"{name}: {step}" for name, step in result["agents"].items())]
    if result["intercepted"]:
        lines += [
            "",
            f"Subagents of {' and '.join(result['intercepted'])} now follow the policy. To send "
            "them all to the background, set in .gitmission.yaml:",
            "  policy: {default_mode_by_agent_type: {subagent: background}}",
        ]
    return lines
