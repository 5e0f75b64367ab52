"""What in a mission's record a reviewer should not take on trust."""

from collections.abc import Iterator

from gitmission.model.mission import Branch, Mission
from gitmission.model.record import Account, Item, Signature
from gitmission.model.report import TOPICS, Concern
from gitmission.model.text import count, listing
from gitmission.rules import merging
from gitmission.rules.attempts import failure_of
from gitmission.rules.status import warnings


def concerns(mission: Mission, branch: Branch | None, accounts: list[Account]) -> list[Concern]:
    found = [
        *_of_mission(mission, branch),
        *_of_features(mission),
        *filter(None, map(_of_item, mission.items.values())),
        *(concern for account in accounts for concern in _of_attempt(mission, account)),
    ]
    order = list(TOPICS)
    return sorted(found, key=lambda concern: order.index(concern["topic"]))


def _concern(topic: str, text: str, feature: str | None = None, outcome: str = "") -> Concern:
    return Concern(topic=topic, text=text, feature=feature, item=None, outcome=outcome)


def _signed(verb: str, by: Signature | None) -> str:
    if by is None:
        return ""
    who = f"the agent {by.author}" if by.agent else by.author.partition(" <")[0]
    return f"{verb} by {who}: {by.reason}" if by.reason else f"{verb} by {who}."


def _of_mission(mission: Mission, branch: Branch | None) -> Iterator[Concern]:
    if (merge := mission.head.merge) and (past := merge.forced_past):
        text = f"{count(len(past), 'blocker')} stood: {listing(past)}"
        outcome = "Nobody has given a reason." if merge.unapproved else _signed("Merged", merge.by)
        yield _concern("forced", text, outcome=outcome)
    for warning in warnings(mission):
        if warning not in merging.warnings(mission):
            yield _concern("uncovered", warning)
    added = (
        [c[:8] for c in branch.own if not (branch.own[c] or c in branch.reverts)] if branch else []
    )
    if added:
        yield _concern("outside", f"{count(len(added), 'commit')} of no feature: {listing(added)}")


def _of_features(mission: Mission) -> Iterator[Concern]:
    features = mission.features.values()
    for feature in features:
        if feature.status == "cancelled" and feature.cancellation:
            topic = "cancelled" if feature.builds else "uncovered"
            outcome = _signed("Cancelled", feature.cancellation)
            yield _concern(topic, feature.description, feature.id, outcome)
        elif feature.reverted:
            outcome = _signed("Reverted", feature.reverted)
            yield _concern("cancelled", feature.description, feature.id, outcome)
    for status, topic in ("done", "outside"), ("cancelled", "cancelled"):
        names = [f.id for f in features if f.imported and f.status == status and not f.attempts]
        if names:
            text = f"{count(len(names), 'feature')} imported as {status}: {listing(names)}"
            yield _concern(topic, text)
    unchecked = [attempt.agent for f in features for attempt in f.attempts if attempt.bypass]
    if unchecked:
        agents = listing(sorted(set(unchecked)))
        yield _concern("bypass", f"{count(len(unchecked), 'attempt')} by {agents}")


def _of_item(item: Item) -> Concern | None:
    if item.kind == "protected":
        deleted = item.description.startswith(f"{item.feature} deleted tests")
        topic = "deleted_tests" if deleted else "protected"
    elif item.status == "fixed":
        return None
    else:
        topic = "conflict" if item.kind == "conflict" else item.status
    outcome = {
        "open": f"Open, for {item.fix} to fix." if item.fix else f"Open ({item.severity}).",
        "fixed": f"Fixed by {item.fix}.",
        "dismissed": _signed("Dismissed", item.dismissal),
    }[item.status]
    return _concern(topic, item.description, item.feature, outcome) | {"item": item.id}


def _of_attempt(mission: Mission, account: Account) -> Iterator[Concern]:
    if account.left_out:
        yield _concern("secret", listing(account.left_out), account.feature)
    handoff = account.handoff
    failed = [ran for ran in account.ran if not ran.passed]
    # The loser of a race told the truth about the tree that it saw.
    if not (handoff and failed) or account.result == "raced":
        return
    claimed = {claim.command.strip() for claim in handoff.verification if claim.exit_code == 0}
    if denied := [ran for ran in failed if ran.command in claimed]:
        text = f"The agent said that it passed, but {failure_of(denied[0])}."
    elif handoff.outcome == "success" and account.result == "failed":
        text = f"The agent reported success, but {failure_of(failed[-1])}."
    else:
        return
    if account.result == "landed":
        outcome = "The check was failing already, and was deferred."
    elif mission.features[account.feature].status == "done":
        outcome = "Sent back; a later attempt passed."
    else:
        outcome = "Sent back; it has not landed."
    yield _concern("contradicted", text, account.feature, outcome)
