"""The record of a long mission, written at once. No agent took part in it."""

import random
from datetime import UTC, datetime, timedelta

from gitmission.git.commits import Move
from gitmission.model.handoff import Handoff
from gitmission.model.mission import Event
from gitmission.model.plan import Assertion
from gitmission.model.record import (
    Account,
    Attempt,
    Feature,
    Head,
    Item,
    Judgement,
    Ran,
    Signature,
    Tip,
    Usage,
    Verdict,
)
from gitmission.rules.assertions import wording

AREAS = ["storage", "parser", "export", "search", "billing", "accounts", "reports", "admin"]
PARTS = ["schema", "reader", "writer", "endpoint", "cache", "limits", "errors", "docs", "paging"]


def stamp(minutes):
    moment = datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(minutes=minutes)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class History:
    """`size` features, four agents at a time, with setbacks, dismissals and a night's pause.

    `words` is added to every text.
    """

    def __init__(self, size, commit, tree, words=""):
        self.commit, self.tree, self.words = commit, tree, words
        self.random, self.lanes = random.Random(size), [0.0] * 4
        self.documents, self.assertions, self.ended = [], [], {}
        self.by = Signature(author="Test <test@example.com>", at=stamp(0), reason=f"Meant.{words}")
        each = max(3, min(25, size // 2 + 1))
        for first in range(0, size, each):
            area = f"{AREAS[first // each % len(AREAS)]}{first // each // len(AREAS) or ''}"
            if first == 5 * each:
                self.lanes = [max(self.lanes) + 600] * 4
            self._milestone(area, range(first, min(first + each, size)))
        self.head = Head(
            id="m",
            title=f"Reports that anyone can export{words}",
            goal=f"Users can download any report as CSV, on a schedule or on demand.{words}",
            state="blocked",
            base="main",
            start=commit,
            created=self.by,
            checks=[f"pytest -q{words}"],
            validators=["scrutiny", "user-testing"],
            assertions=self.assertions,
        )
        ran = [Ran(command=self.head.checks[0], exit_code=0)]
        self.documents += [self.head, Tip(commit=commit, tree=tree, ran=ran)]

    def write(self, project):
        move = Move("refs/heads/mission/m", self.commit, None)
        project.unguarded_writer.create(self.head, Event("create", self.documents), [move])

    def _attempt(self, name, result, after):
        lane = self.lanes.index(min(self.lanes))
        start = max(self.lanes[lane], after)
        self.lanes[lane] = self.ended[name] = start + self.random.uniform(3, 14)
        attempt = Attempt(
            task=f"t-{len(self.documents):08x}",
            agent="bot",
            result=result,
            started=stamp(start),
            ended=stamp(self.ended[name]),
            reason=f"`pytest -q` exited with 1{self.words}" if result == "failed" else "",
            usage=Usage(cost_usd=self.random.uniform(0.1, 1), input_tokens=9000, output_tokens=700),
        )
        claims = [{"command": "pytest -q", "exit_code": 0, "observation": "14 passed"}]
        account = Account(
            feature=name,
            task=attempt.task,
            result=result,
            handoff=Handoff(outcome="success", summary=f"Built {name}.", verification=claims),
            ran=[Ran(command="pytest -q", exit_code=result == "failed")],
            changed=[f"src/{name}.py{self.words}"] * (result == "landed"),
        )
        self.documents.append(account)
        return attempt

    def _feature(self, name, results, after, **fields):
        attempts = [self._attempt(name, r, max(after, self.ended.get(name, 0))) for r in results]
        fields |= {"status": "done", "position": len(self.ended), "attempts": attempts}
        self.documents.append(Feature(id=name, **fields))

    def _milestone(self, area, numbers):
        names, judged, milestone = [], {}, area + self.words[:150]
        for n in numbers:
            part = PARTS[n % len(PARTS)]
            name, earlier = f"{area}-{part}-{n}", names[-8:] or list(self.ended)[-3:-2]
            needs = self.random.sample(earlier, min(len(earlier), self.random.randint(1, 2)))
            results = [*{1: ["failed"], 7: ["raced"]}.get(n % 19, []), "landed"]
            if n % 3 == 0:
                text = f"The {area} {part} keeps commas, quotes and empty rows.{self.words}"
                self.assertions.append(Assertion(id=f"A-{n}", text=text))
                judged[f"A-{n}"] = Judgement(
                    status="passed",
                    evidence=f"Exported 3 rows and read them back unchanged.{self.words}",
                    asked=wording(self.assertions[-1]),
                    tree=self.tree,
                    at=stamp(n),
                )
            self._feature(
                name,
                results,
                max((self.ended[need] for need in needs), default=0),
                description=f"Build the {part} for {area}.{self.words}",
                summary=f"Added the {part}, with tests for quoting and empty input.{self.words}",
                milestone=milestone,
                needs=needs,
                fulfills=[f"A-{n}"] * (n % 3 == 0),
                commits=[self.commit],
            )
            names.append(name)
            if n % 40 in (2, 3):
                self._dismissed(name, milestone, n)
        built = max(self.ended[name] for name in names)
        for kind in "scrutiny", "user-testing":
            name, said = f"{kind}-{area}", f"Nothing blocks.{self.words}"
            fields = {"kind": kind, "milestone": milestone, "description": kind, "summary": said}
            self._feature(name, ["judged"], built, needs=[], **fields)
            given = {} if kind == "scrutiny" else judged
            self.documents.append(
                Verdict(
                    validator=name,
                    passed=True,
                    commit=self.commit,
                    tree=self.tree,
                    assertions=given,
                )
            )

    def _dismissed(self, name, milestone, n):
        kind, said = [
            ("protected", f"{name} deleted tests: tests/test_legacy_export.py"),
            ("issue", "Rows over 1 MB are held in memory."),
        ][n % 2]
        item = Item(
            id=f"i-{n:06x}",
            kind=kind,
            severity="non_blocking",
            description=said + self.words,
            feature=name,
            milestone=milestone,
            raised=stamp(n),
            status="dismissed",
            dismissal=self.by,
        )
        self.documents.append(item)
