"""Commands are shared exactly as they run, so a home path in one is written as $HOME."""

import re

from gitmission.model.plan import Plan

_VARIABLE = {"": '"$HOME"', '"': "${HOME}", "'": "'\"$HOME\"'"}
"""How to say it, by the quote that is open."""


def command(text: str, home: str) -> str:
    """Means the same to sh wherever $HOME is `home`."""
    if len(home) < 2 or home not in text:
        return text
    quote = ""
    parts = list[str]()
    for piece in re.findall(rf"(?<![\w./-]){re.escape(home)}(?![\w.-])|.", text, re.DOTALL):
        escaped = bool(parts) and parts[-1] == "\\" and quote != "'"
        if escaped:
            parts[-1] += piece
            continue
        if piece in ("'", '"') and quote in ("", piece):
            quote = "" if quote else piece
        parts.append(_VARIABLE[quote] if piece == home else piece)
    return "".join(parts)


def plan(written: Plan, home: str) -> Plan:
    def each(commands: list[str]) -> list[str]:
        return [command(text, home) for text in commands]

    features = [f.model_copy(update={"verify": each(f.verify)}) for f in written.features]
    assertions = [
        a.model_copy(update={"run": a.run and command(a.run, home)}) for a in written.assertions
    ]
    checks = written.checks and each(written.checks)
    return written.model_copy(
        update={"checks": checks, "features": features, "assertions": assertions}
    )
