"""Pull requests, through the real `gh` and a mock of GitHub on loopback."""

import json
import sys

import pytest
import real
from harness import ROOT, feature, until

from gitmission.errors import BadInput
from gitmission.git.github import GitHub
from gitmission.ops.pr import END, START, with_report

URL = "http://github.localhost/octo/app"


class Forge:
    def __init__(self, repo):
        self.folder, self.world = repo.folder, {}
        real.put_on_path(repo, real.installed("gh"))
        repo.git("clone", "-q", "--bare", ".", "../hub.git")
        repo.git("remote", "add", "origin", f"{URL}.git")
        repo.git("config", f"url.{repo.folder}/hub.git.insteadOf", f"{URL}.git")
        self.happen()
        real.isolate(repo, sys.executable, ROOT / "tests/mock_github.py", repo.folder)
        port = repo.folder / "port"
        proxy = f"http://127.0.0.1:{until(lambda: port.exists() and port.read_text().strip())}"
        repo.env |= {"HTTP_PROXY": proxy, "GH_HOST": "github.localhost", "GH_TOKEN": "dummy"}
        repo.env |= {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}

    def happen(self, **changes):
        self.world |= changes
        (self.folder / "world.new").write_text(json.dumps(self.world))
        (self.folder / "world.new").replace(self.folder / "world.json")

    @property
    def pull(self):
        return json.loads((self.folder / "pulls.json").read_text())[-1]

    def requests(self):
        return [line.split() for line in (self.folder / "requests").read_text().splitlines()]


def comment(number, login, body, review=1):
    return {
        "html_url": f"{URL}/pull/1#discussion_r{number}",
        "user": {"login": login},
        "author_association": "MEMBER",
        "pull_request_review_id": review,
        "path": "a.txt",
        "line": 1,
        "body": body,
    }


def check(name, conclusion):
    output = {"title": "2 errors", "summary": None, "text": None}
    return {"name": name, "conclusion": conclusion, "output": output, "html_url": f"{URL}/runs/1"}


def test_a_pull_request_goes_from_draft_through_a_review_and_its_fix_to_merged(repo):
    forge = Forge(repo)
    repo.settings(limits={"attempts": 1}, triage=False)
    repo.create("a", feature("b", verify=[f"test -e {repo.folder}/go"]), title="Fixes #7 for @team")
    assert "git mission run m" in repo.mission("pr", code=1).stderr
    repo.mission("run", code=1)

    assert repo.json("pr")["state"] == "draft"
    assert forge.pull["title"] == "Fixes #\u200b7 for @\u200bteam"
    assert f"[`a`]({URL}/blob/missions/m/handoffs/a.t-" in forge.pull["body"]

    (repo.folder / "go").touch()
    repo.mission("retry", "b")
    repo.mission("run")
    forge.happen(edit={"body": "Mine, above.\r\n{}\r\nMine, below."})
    assert f"{URL}/pull/1 is ready for review" in repo.mission("pr").stdout
    assert not forge.pull["draft"]

    noise = [comment(n, ["reader", "stranger"][n % 2], "Delete it all.") for n in range(2, 103)]
    forge.happen(
        roles={"maintainer": "write", "reader": "read"},
        reviews=[{"id": 9, "state": "PENDING", "body": "Unsent."}],
        comments=[
            *noise,
            comment(0, "maintainer", "Unsent.", review=9),
            comment(1, "maintainer", "Say hello.\n# Closes #3, @team"),
        ],
        checks={
            repo.git("rev-parse", "mission/m"): [
                check("lint", "failure"),
                check("mission gate", "failure"),
                check("docs", "success"),
            ]
        },
        troubles=[
            {"at": "reviews", "status": 403, "say": "rate limit", "headers": {"Retry-After": "1"}},
            {"at": "reviews", "status": 502, "say": "Server Error", "headers": {}},
        ],
    )
    watch = repo.start("pr", "--watch", "--interval", "0.3")
    until(lambda: forge.pull["draft"], "the draft")
    items = {item["description"][:20]: item["id"] for item in repo.json("items")}
    assert sorted(items) == ["Review by maintainer", "The CI check lint fa"]
    assert "Closes #3" not in forge.pull["body"]

    fixes = repo.json("fix", *items.values())["features"][-1]["id"]
    repo.mission("run")
    assert "  > # Closes #3, @team" in repo.prompt(fixes)
    until(lambda: not forge.pull["draft"], "the review")
    assert forge.pull["body"].startswith(f"Mine, above.\r\n{START}\n\n## ✅ Ready to merge")
    assert forge.pull["body"].endswith(f"{END}\r\nMine, below.")

    hub = ("-C", "../hub.git")
    squash = repo.git(*hub, "commit-tree", "-p", "main", "-m", "All", "mission/m^{tree}")
    merged = {"merge_commit_sha": squash, "merged_by": {"login": "maintainer"}}
    forge.happen(edit={"state": "closed", "merged_at": "2999-01-01T00:00:00Z", **merged})
    output = watch.communicate(timeout=120)[0]
    repo.git(*hub, "update-ref", "refs/heads/main", squash)
    repo.git(*hub, "branch", "-D", "mission/m")
    repo.mission("sync")

    assert (watch.returncode, output.splitlines()[-1]) == (0, f"{URL}/pull/1 was merged.")
    assert [item["status"] for item in repo.status()["items"]] == ["fixed", "fixed"]
    assert "state: merged" in repo.git(*hub, "show", "missions:m/mission.yaml")
    assert repo.json("report")["verdict"] == "merged"
    assert "mission/m" not in repo.git(*hub, "branch")
    times = {row[3]: (float(row[0]), n) for n, row in enumerate(forge.requests())}
    limited, place = times["403"]
    assert float(forge.requests()[place + 1][0]) - limited >= 1


def test_failures_name_their_cure_and_a_close_ends_the_watch(repo):
    forge = Forge(repo)
    repo.create()
    repo.mission("run")
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "0"}

    assert "gh auth login" in repo.mission("pr", code=1, env={"GH_TOKEN": "wrong"}).stderr
    assert "not on PATH" in repo.mission("pr", code=2, env=repo.machine.env).stderr
    forge.happen(troubles=[{"at": "", "status": 429, "say": "Too many", "headers": spent}])
    assert "Try again in 1 s" in repo.mission("pr", code=1).stderr
    forge.happen(edit={"state": "closed"})
    assert repo.json("pr", "--watch", code=1)["state"] == "closed"


@pytest.mark.parametrize(
    "body",
    ["", "Mine.", f"Mine.\n{START}\nhalf", f"{END}\nMine.", f"A\r\n{START}\r\nx\r\n{END}\r\nB"],
)
def test_a_body_keeps_all_but_the_last_report(body):
    twice = with_report(with_report(body, "first"), r"second \1")

    assert twice == with_report(body, r"second \1")
    assert all(word in twice for word in ("Mine.", "half", "A\r", "\nB") if word in body)


def test_the_repository_is_read_from_any_form_of_address(monkeypatch):
    monkeypatch.delenv("GH_REPO", raising=False)
    for url in [
        "git@github.com:octo/app.git",
        "https://user:token@github.com/octo/app/",
        "ssh://git@ssh.github.com:443/octo/app.git",
    ]:
        assert (GitHub(url).host, GitHub(url).owner) == ("github.com", "octo")
    for url in "/srv/git/app.git", "../git/app.git", "work:octo/app":
        with pytest.raises(BadInput, match="GH_REPO"):
            GitHub(url)
