"""What `doctor` found."""

from gitmission.model.text import count
from gitmission.ops.doctor import Diagnosis
from gitmission.views.terminal import Line, prose

_STYLES = {"ok": "green", "fixed": "green", "absent": "dim", "warning": "yellow", "fault": "red"}
_MARGIN = " " * 19


def diagnosis(found: Diagnosis) -> list[Line]:
    lines: list[Line] = []
    for check in found["checks"]:
        status = check["status"]
        lines += prose(check["message"], (f"{status:8}{check['name']:11}", _STYLES[status]))
        if check["cure"] and status != "absent":
            lines += [[_MARGIN, (line, "bold")] for line in check["cure"].split("\n")]
    faults = [check for check in found["checks"] if check["status"] == "fault"]
    if not faults:
        return [*lines, "", "No fault found."]
    curable = sum(check["fixable"] for check in faults)
    hint = f" `git mission doctor --fix` cures {curable}." if curable else ""
    return [*lines, "", f"{count(len(faults), 'fault')}.{hint}"]
