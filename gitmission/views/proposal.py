"""A plan that waits for a decision: as a tree, with all that it would run."""

import shlex
from typing import TYPE_CHECKING, Any

from gitmission.model.text import count, listing, one_line, printable
from gitmission.rules.proposal import ASKED
from gitmission.views.terminal import Line, money, prose

if TYPE_CHECKING:
    from gitmission.ops.plan import Proposal


def tree(proposal: "Proposal") -> list[Line]:
    plan = proposal["plan"]
    lines: list[Line] = [[(plan["id"], "bold"), ": ", one_line(plan["title"])]]
    lines += prose(plan["goal"].partition(ASKED)[0], "  ")
    if plan["assertions"]:
        lines += ["", ("Done when", "bold")]
    for a in plan["assertions"]:
        lines += prose(f"{a['id']}: {one_line(a['text'], 1000)}", "  ", "    ")
    milestones: dict[str, list[dict[str, Any]]] = {}
    for feature in plan["features"]:
        milestones.setdefault(feature["milestone"], []).append(feature)
    for name, features in milestones.items():
        lines += [
            "",
            (f"Milestone {one_line(name)}" if len(milestones) > 1 else "Features", "bold"),
        ]
        for feature in features:
            lines += _branch(feature, feature is plan["features"][0], feature is features[-1])
    if proposal["commands"]:
        lines += ["", ("Commands that it would run", "bold")]
        lines += [f"  {_in_full(command)}" for command in proposal["commands"]]
    if not plan["checks"]:
        lines += ["", ("It has no checks to run after every feature.", "yellow")]
    return [*lines, "", *_size(proposal)]


def _branch(feature: dict[str, Any], first: bool, last: bool) -> list[Line]:
    fork, stem = ("└─ ", "   ") if last else ("├─ ", "│  ")
    if (needs := feature["needs"]) is None:
        needs = [] if first else ["all above"]
    facts = {"after": needs, "fulfills": feature["fulfills"], "by": [feature["agent"]]}
    told = "; ".join(f"{word} {listing(names)}" for word, names in facts.items() if any(names))
    return [
        [fork, (feature["id"], "cyan"), (f"  {told}" if told else "", "dim")],
        *prose(one_line(feature["description"], 1000), stem, stem),
    ]


def _in_full(command: str) -> str:
    """Nothing of a command that a person approves may be hidden."""
    return command if command == printable(command) and "\n" not in command else repr(command)


def _size(proposal: "Proposal") -> list[Line]:
    built = count(len(proposal["plan"]["features"]), "feature")
    judged = " and ".join(proposal["validators"])
    runs = f"{built}, then {judged} of each milestone" if judged else f"{built}, no validators"
    spent = money(proposal["usage"]["cost_usd"])
    return [
        *prose(f"At least {count(proposal['least_runs'], 'agent run')}: {runs}."),
        f"The longest chain is {count(proposal['longest_chain'], 'feature')}."
        + (f" Planning cost {spent}." if spent else ""),
    ]


def kept(file: str) -> list[Line]:
    command = f"git mission create {shlex.quote(file)}"
    return ["Nothing is recorded, and the plan is kept.", ["To record it: ", (command, "bold")]]
