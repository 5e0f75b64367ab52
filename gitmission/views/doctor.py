"""What `doctor` found."""

from gitmission.model.text import count
from gitmission.ops.doctor import Diagnosis
from gitmission.views.terminal import Line

_STYLES = {"ok": "green", "fixed": "green", "absent": "dim", "warning": "yellow", "fault": "red"}
_MARGIN = " " * 19


def diagnosis(found: Diagnosis) -> list[Line]:
    lines: list[Line] = []
    for check in found["checks"]:
        first, *more = check["message"].split("\n")
        status = check["status"]
        lines.append([(f"{status:8}", _STYLES[status]), f"{check['name']:11}", first])
        lines += [_MARGIN + line for line in more]
        if check["cure"] and status != "absent":
            lines += [[_MARGIN, (line, "bold")] for line in check["cure"].split("\n")]
    faults = [check for check in found["checks"] if check["status"] == "fault"]
    if not faults:
        return [*lines, "", "No fault found."]
    curable = sum(check["fixable"] for check in faults)
    hint = f" `git mission doctor --fix` cures {curable}." if curable else ""
    return [*lines, "", f"{count(len(faults), 'fault')}.{hint}"]
