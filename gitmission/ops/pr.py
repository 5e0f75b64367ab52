"""`pr`: keep a pull request in step with a mission, and take up what is said there."""

import re
import time
from collections.abc import Callable
from typing import Any, TypedDict
from urllib.parse import quote

from gitmission.errors import GitFailed, Refused
from gitmission.git import branch as branches
from gitmission.git.github import GitHub, Unavailable
from gitmission.git.remote import Remote
from gitmission.model.names import mission_branch, now
from gitmission.model.report import Report
from gitmission.ops import find
from gitmission.ops.pr_feedback import Listener
from gitmission.ops.project import Project
from gitmission.ops.report import report
from gitmission.ops.sync import Trouble, sync
from gitmission.rules import feedback, merging, steering

START = "<!-- git mission: the report below is rewritten. Add your own text above or below it. -->"
END = "<!-- git mission: end of the report -->"
_OURS = re.compile(rf"^{re.escape(START)}(?:(?!^{re.escape(START)}).)*?^{END}", re.S | re.M)
MAX_BODY = 65_000
SLOWEST = 20
"""A quiet pull request is polled at up to this many times the interval."""
MOST_FAILURES = 10

Describe = Callable[[Report, int, str], tuple[str, str]]
"""From the report, the room for it in bytes and the record's address: a title and a body."""


class PullRequest(TypedDict):
    mission: str
    number: int
    url: str
    state: str
    """`draft`, `ready`, `merged` or `closed`."""
    raised: list[str]
    """The items that this call opened."""
    problems: list[Trouble]


def pr(
    project: Project,
    describe: Describe,
    mission: str | None = None,
    remote: str | None = None,
    watch: float | None = None,
) -> PullRequest:
    """Sync, then open or update the pull request. It is a draft while the gate is shut.

    With `watch`, the seconds between polls, go on until it is merged or closed.
    """
    keeper = _Keeper(project, describe, find.mission_id(project, mission), remote)
    keeper.find_or_open()
    if watch:
        _watch(keeper, watch, project.note)
    else:
        keeper.refresh()
    return keeper.result()


def _watch(keeper: "_Keeper", interval: float, note: Callable[[str], None]) -> None:
    note(f"watching {keeper.pull['html_url']}; Ctrl-C stops")
    delay, failures = interval, 0
    while True:
        asked = 0.0
        try:
            changed = keeper.refresh()
            failures = 0
        except (Unavailable, GitFailed) as error:
            changed = False
            failures = failures + 1
            asked = getattr(error, "wait", 0)
            if failures == MOST_FAILURES:
                raise
            note(f"{error.message}\ntrying again in {max(asked, delay * 1.5):.0f} s")
        if keeper.pull["state"] != "open" and not failures:
            return
        delay = interval if changed else min(delay * 1.5, interval * SLOWEST)
        time.sleep(max(asked, delay))


def with_report(body: str, text: str) -> str:
    """The body with this report in the place of the last one. All else is kept."""
    block = f"{START}\n\n{text}\n{END}"
    replaced, found = _OURS.subn(lambda _: block, body, count=1)
    return replaced if found else f"{body}\n\n{block}" if body else block


class _Keeper:
    def __init__(self, project: Project, describe: Describe, name: str, remote: str | None) -> None:
        self.project, self.describe, self.name = project, describe, name
        self.writer = project.writer
        self.remote = Remote(project.repo, remote)
        self.hub = GitHub(self.remote.url)
        self.listener = Listener(self.hub)
        self.branch = mission_branch(name)
        self.pull: dict[str, Any] = {}
        self.raised: list[str] = []
        self.problems: list[Trouble] = []
        self._synced: object = None
        self._described = False

    def result(self) -> PullRequest:
        pull = self.pull
        state = "draft" if pull["draft"] else "ready"
        return PullRequest(
            mission=self.name,
            number=pull["number"],
            url=pull["html_url"],
            state="merged" if pull["merged_at"] else "closed" if pull["state"] != "open" else state,
            raised=self.raised,
            problems=self.problems,
        )

    def find_or_open(self) -> None:
        mission = self.writer.load(self.name)
        head = quote(f"{self.hub.owner}:{self.branch}")
        pulls = [
            pull
            for pull in self.hub.pages("pulls", f"head={head}&state=all")
            if pull["base"]["ref"] == mission.head.base or pull["state"] == "open"
        ]
        since = mission.head.created.at[:19]  # an older branch may have had the name
        merged = [pull for pull in pulls if (pull["merged_at"] or "") >= since]
        if found := [pull for pull in pulls if pull["state"] == "open"] or merged:
            self.pull = found[0]
            return
        self._sync()
        self._require_shared()
        told = report(self.project, self.name)
        title, text = self.describe(told, MAX_BODY - len(START + END), "")
        self.pull = self.hub.call(
            "POST",
            "pulls",
            title=title,
            body=with_report("", text),
            head=self.branch,
            base=told["base"],
            draft=not self._mergeable(told),
        )
        self.project.note(f"opened {self.pull['html_url']}")

    def _require_shared(self) -> None:
        mission = self.writer.load(self.name)
        steering.require_unfinished(mission)
        branch = branches.read(self.project.repo, mission)
        if not (branch and branch.own):
            raise Refused(
                f"Nothing has landed on {self.branch} yet, and a pull request needs a commit.",
                f"Start with: git mission run {self.name}",
            )
        if self.problems and self.project.repo.ref_tip(self.remote.tracking(self.branch)) is None:
            raise Refused(self.problems[0]["message"], f"Next: {self.problems[0]['next']}")

    def refresh(self) -> bool:
        """One poll. Says whether anything had changed."""
        self.pull = self.hub.call("GET", f"pulls/{self.pull['number']}")
        if self.pull["merged_at"]:
            self._record_merge()
        if self.pull["state"] != "open":
            return True
        changed = self._sync()
        self._listen()
        changed |= self._sync()
        if not self._described:
            self._update()
        return changed

    def _sync(self) -> bool:
        """Only when the mission has moved, here or there."""
        if self._synced == self._position():
            return False
        done = sync(self.project, self.remote.name)
        self.problems = [p for p in done["problems"] if p["mission"] in (None, self.name)]
        self._synced = self._position()
        self._described = False
        return True

    def _position(self) -> object:
        repo = self.project.repo
        theirs = self.remote.branches(repo.record_branch, self.branch)
        return self.writer.tip(), repo.branch_tip(self.branch), theirs

    def _listen(self) -> None:
        before = self.writer.load(self.name).items
        commit = self.pull["head"]["sha"]
        remarks = list(self.listener.comments(self.pull["number"], before))
        passing: set[str] = set()
        if commit == self.project.repo.branch_tip(self.branch):  # older results are void
            failed, passing = self.listener.checks(commit)
            remarks += failed
        after = self.writer.update(
            self.name, lambda m: feedback.take_up(m, remarks, passing, commit, now())
        )
        for item in after.open_items():
            if item.kind == "review" and item.id not in before:
                self.raised.append(item.id)
                self.project.note(f"{item.id}: {item.description}\n  git mission fix {item.id}")

    def _mergeable(self, told: Report) -> bool:
        return told["verdict"] in ("ready", "merged") and not self.problems

    def _update(self) -> None:
        told = report(self.project, self.name)
        path = f"pulls/{self.pull['number']}"
        self.pull = self.hub.call("GET", path)  # someone may have written in it meanwhile
        body = self.pull["body"] or ""
        room = MAX_BODY - len(with_report(body, "").encode())
        files = f"{self.pull['base']['repo']['html_url']}/blob/{self.project.repo.record_branch}"
        new = with_report(body, self.describe(told, room, files)[1])
        if new.replace("\r", "") != body.replace("\r", ""):
            self.hub.call("PATCH", path, body=new)
        if self.pull["draft"] == (ready := self._mergeable(told)):
            self.hub.set_draft(self.pull["node_id"], not ready)
            self.pull["draft"] = not ready
            self.project.note("it is ready for review" if ready else "it is a draft again")
        self._described = True

    def _record_merge(self) -> None:
        """It is judged by the commit that was merged, which need not be the tip that we have."""
        repo, pull = self.project.repo, self.pull
        sync(self.project, self.remote.name, push=False)
        mission = self.writer.load(self.name)
        if mission.head.state != "merged":
            tip = repo.commit_of(pull["head"]["sha"])
            before = repo.commit_of(pull["base"]["sha"]) or mission.head.start
            branch = branches.read(repo, mission, tip, [before]) if tip else None
            if mission.tip and mission.tip.commit == pull["head"]["sha"]:
                branch = branch or branches.unfetched(repo, mission)
            login = (pull["merged_by"] or {}).get("login", "")
            seen = self.project.signature()
            merge = merging.by_others(mission, branch, pull["merge_commit_sha"], login, seen)
            how = f"in pull request {pull['number']}"
            self.writer.update(self.name, lambda m: merging.merged(m, merge, how))
        self._sync()
