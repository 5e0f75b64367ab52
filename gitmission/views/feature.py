"""One feature in full, and items."""

from typing import Any

from gitmission.model.detail import FeatureDetail, ItemDetail
from gitmission.views.terminal import Line, indented, money, next_step, prose, state


def feature(shown: FeatureDetail) -> list[Line]:
    lines: list[Line] = [
        [(f"{shown['mission']}/{shown['id']}", "bold"), " ", state(shown["status"])],
        *prose(shown["description"]),
        "",
    ]
    facts = {
        "kind": [f"{shown['kind']}, in the milestone {shown['milestone']}"],
        "needs": [", ".join(shown["needs"] or [])],
        "fulfills": [", ".join(shown["fulfills"])],
        "verify": shown["verify"],
        "note": shown["notes"],
        "commit": shown["commits"],
        "branch": [shown["branch"] or ""],
        "cost": [money(shown["cost_usd"])],
    }
    lines += [[(f"{k:10}", "dim"), v] for k, values in facts.items() for v in values if v]
    for attempt in shown["history"]:
        lines += ["", *_attempt(attempt)]
    for name, judged in (shown["verdict"] or {}).get("assertions", {}).items():
        lines += ["", [f"{name} ", state(judged["status"])], *prose(judged["evidence"], "    ")]
    return lines + (["", *items(shown["items"])] if shown["items"] else [])


def _attempt(attempt: dict[str, Any]) -> list[Line]:
    bypass = ", with its permission checks off" if attempt["bypass"] else ""
    who = f" by {attempt['agent']}{bypass}, {attempt['started'][:19]}Z: "
    lines: list[Line] = [[(attempt["task"], "bold"), who, state(attempt["result"])]]
    lines += indented(attempt.get("problem") or attempt["reason"], "  ")
    if handoff := attempt.get("handoff"):
        said = [f"It said {handoff['outcome']}: {handoff['summary']}"]
        said += [f"It left undone: {line}" for line in handoff["left_undone"]]
        said += [f"It raised ({i['severity']}): {i['description']}" for i in handoff["issues"]]
        lines += [line for text in said for line in prose(text, "  ", "    ")]
        lines += [
            f"  It claims that `{claim['command']}` exited with {claim['exit_code']}"
            for claim in handoff["verification"]
        ]
    for ran in attempt.get("ran", []):
        word = "passed" if ran["exit_code"] == 0 and not ran["timed_out"] else "failed"
        lines += [[f"  We ran `{ran['command']}`: ", state(word)], *indented(ran["output"])]
    return lines + [f"  Kept out as a secret: {path}" for path in attempt.get("left_out", [])]


def items(rows: list[ItemDetail]) -> list[Line]:
    lines: list[Line] = []
    for item in rows:
        source = f", from {item['feature']}" if item["feature"] else ""
        fix = f", for {item['fix']}" if item["fix"] else ""
        words = [state(item["status"]), ", ", state(item["severity"]), f" ({item['kind']})"]
        lines.append([(item["id"], "bold"), " ", *words, source + fix])
        lines += [*prose(item["description"], "  "), *indented(item["detail"])]
        if by := item["dismissal"]:
            lines += prose(f"Dismissed by {by['author']}: {by['reason']}", "  ")
    return lines


def item_list(rows: list[ItemDetail]) -> list[Line]:
    if not rows:
        return ["No item is open."]
    hint = next_step("git mission fix ITEM, or git mission dismiss ITEM --reason TEXT")
    return items(rows) + (["", hint] if any(row["status"] == "open" for row in rows) else [])
