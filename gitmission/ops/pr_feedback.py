"""Collect what reviewers with write access, and CI, have said of a pull request."""

import re
from collections.abc import Container, Iterator
from typing import Any
from urllib.parse import quote

from gitmission.git.github import GitHub, Rejected
from gitmission.rules import feedback
from gitmission.rules.feedback import Remark

_FAILED = ("failure", "timed_out", "error")
_OUR_GATE = re.compile(r"mission.*\bgate\b", re.IGNORECASE)
"""It fails while any item is open, so an item of its own would keep it failing."""


class Listener:
    def __init__(self, hub: GitHub) -> None:
        self.hub = hub
        self._writers: dict[str, bool] = {}

    def comments(self, number: int, known: Container[str]) -> Iterator[Remark]:
        """Those whose items are not among `known`. An approval and a draft review are none."""
        reviews = {review["id"]: review for review in self.hub.pages(f"pulls/{number}/reviews")}
        for review in reviews.values():
            blocking = review["state"] == "CHANGES_REQUESTED"
            if review["body"] and (blocking or review["state"] == "COMMENTED"):
                yield from self._remark(review, "", blocking, known)
        for comment in self.hub.pages(f"pulls/{number}/comments"):
            state = reviews.get(comment["pull_request_review_id"], {}).get("state")
            line = comment.get("line") or comment.get("original_line")
            place = f"{comment['path']}:{line}" if line else comment["path"]
            if state != "PENDING":
                yield from self._remark(comment, place, state == "CHANGES_REQUESTED", known)

    def _remark(self, said: Any, place: str, blocking: bool, known: Container[str]) -> list[Remark]:
        url = said["html_url"]
        login = (said["user"] or {}).get("login")
        if feedback.item_id(url) in known or not (login and self._may_write(login)):
            return []
        return [feedback.comment(url, login, place, said["body"], blocking)]

    def _may_write(self, login: str) -> bool:
        """A comment's `author_association` does not tell: members may have only read access."""
        if login not in self._writers:
            try:
                role = self.hub.call("GET", f"collaborators/{quote(login)}/permission")
            except Rejected as error:
                if error.status != 404:
                    raise
                role = {}
            self._writers[login] = role.get("permission") in ("admin", "write")
        return self._writers[login]

    def checks(self, commit: str) -> tuple[list[Remark], set[str]]:
        """The checks that failed on the commit, and the names of those that passed."""
        results = [
            (run["name"], run["conclusion"], [*_output(run), run["html_url"]])
            for run in self.hub.pages(f"commits/{commit}/check-runs", key="check_runs")
        ] + [
            (status["context"], status["state"], [status["description"], status["target_url"]])
            for status in self.hub.pages(f"commits/{commit}/status", key="statuses")
        ]
        failed = {
            name: feedback.failed_check(name, commit, "\n".join(filter(None, said)))
            for name, result, said in results
            if result in _FAILED and not _OUR_GATE.search(name)
        }
        passed = {name for name, result, _ in results if result == "success"}
        return list(failed.values()), passed - set(failed)


def _output(run: Any) -> list[str | None]:
    return [(run.get("output") or {}).get(key) for key in ("title", "summary", "text")]
