"""GitHub's API, through the user's own `gh` and its login."""

import email
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from email.message import Message
from typing import Any

from gitmission.errors import BadInput, MissionError
from gitmission.rules.secrets import Mask

TIMEOUT = 120
_URL = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?P<host>[\w.-]+)(?::\d+(?=/))?[:/]/?"
    r"(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?/?"
)
_NEXT = re.compile(r'<[^>?]*\?([^>]*)>;\s*rel="next"')


class Rejected(MissionError):
    """GitHub answered, and asking again would change nothing."""

    status = 0


class Unavailable(MissionError):
    """A rate limit, an outage or no network."""

    wait = 0.0
    """The seconds for which GitHub has asked to be left alone."""


class GitHub:
    def __init__(self, remote_url: str) -> None:
        """`GH_REPO` overrides the URL, as it does for `gh`."""
        if (named := os.environ.get("GH_REPO", "")).count("/") == 1 and ":" not in named:
            named = f"{os.environ.get('GH_HOST', 'github.com')}/{named}"
        match = _URL.fullmatch(named or remote_url)
        if not match or "." not in match["host"].strip("."):
            raise BadInput(
                f"{Mask()(named or remote_url)} is not the address of a repository on GitHub.",
                "Name it in GH_REPO=OWNER/NAME. On another forge, run `git mission sync` "
                "and paste the output of `git mission report`.",
            )
        self.host = match["host"].removeprefix("ssh.")
        self.owner = match["owner"]
        self._root = f"repos/{self.owner}/{match['name']}"

    def call(self, method: str, path: str, **fields: Any) -> Any:
        """`path` is below the repository's."""
        return self._request(method, f"{self._root}/{path}", fields)[1]

    def pages(self, path: str, query: str = "", key: str | None = None) -> Iterator[Any]:
        """Every entry of a list. `key` names it where the answer is an object."""
        asked: str | None = "&".join(filter(None, [query, "per_page=100"]))
        while asked:
            headers, page = self._request("GET", f"{self._root}/{path}?{asked}", {})
            yield from page[key] if key else page
            asked = more[1] if (more := _NEXT.search(headers.get("link", ""))) else None

    def set_draft(self, node: str, draft: bool) -> None:
        """Only GraphQL can."""
        change = "convertPullRequestToDraft" if draft else "markPullRequestReadyForReview"
        call = f"{change}(input: {{pullRequestId: $id}})"
        query = f"mutation($id: ID!) {{ {call} {{ clientMutationId }} }}"
        self._request("POST", "graphql", {"query": query, "variables": {"id": node}})

    def _request(self, method: str, path: str, fields: dict[str, Any]) -> tuple[Message, Any]:
        command = ["gh", "api", "--include", "--hostname", self.host, "--method", method, path]
        plain = {"GH_FORCE_TTY": "", "CLICOLOR_FORCE": "", "GH_DEBUG": "", "NO_COLOR": "1"}
        try:
            done = subprocess.run(
                [*command, *(["--input", "-"] if fields else [])],
                input=json.dumps(fields),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=os.environ | plain,
                timeout=TIMEOUT,
            )
        except FileNotFoundError:
            hint = "Install it from https://cli.github.com, then: gh auth login"
            raise BadInput("gh, GitHub's command line, is not on PATH.", hint) from None
        except subprocess.TimeoutExpired:
            raise Unavailable(f"{self.host} gave no answer.", "Try again later.") from None
        head, _, body = done.stdout.partition("\n\n")
        first, _, rest = head.partition("\n")
        headers = email.message_from_string(rest)
        if done.returncode:
            status = int(first.split()[1]) if first.startswith("HTTP/") else 0
            raise self._failure(401 if done.returncode == 4 else status, headers, done.stderr, body)
        try:
            return headers, json.loads(body)
        except ValueError:
            raise Unavailable(f"{self.host} sent no JSON.", "Try again later.") from None

    def _failure(self, status: int, headers: Message, error: str, body: str) -> MissionError:
        causes = re.findall(r'"message":\s*"((?:[^"\\]|\\.)*)"', body)
        said = " ".join(
            [error.strip().removeprefix("gh: "), *(c for c in causes if c not in error)]
        )
        spent = headers["x-ratelimit-remaining"] == "0"
        if status in (403, 429) and (spent or headers["retry-after"] or "rate limit" in said):
            reset = float(headers["x-ratelimit-reset"] or 0) - time.time() if spent else 60
            wait = max(float(headers["retry-after"] or reset), 1)
            limited = Unavailable(f"{self.host}: {said}", f"Try again in {wait:.0f} s.")
            limited.wait = wait
            return limited
        if status == 0 or status >= 500:
            return Unavailable(f"{self.host}: {said}", "Try again later.")
        hint = f"See that you may write to it: gh auth status --hostname {self.host}"
        if status == 401:
            hint = f"Log in with: gh auth login --hostname {self.host}"
        elif status == 422:
            hint = "Remove the cause, then run: git mission pr"
        rejected = Rejected(f"{self.host} refused a request for {self._root[6:]}: {said}", hint)
        rejected.status = status
        return rejected
