"""As much of GitHub's API as `git mission pr` uses, on loopback, beside a bare repository.

`gh` speaks plain HTTP to the host github.localhost, and is given this server as its proxy.
The test says what people and CI did in FOLDER/world.json. The server keeps FOLDER/pulls.json
and FOLDER/requests.
"""

import json
import re
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

FOLDER = Path(sys.argv[1])
WEB = "http://github.localhost/octo/app"
pulls, served = [], []


def tip(branch):
    asked = ["git", "-C", FOLDER / "hub.git", "rev-parse", "-q", "--verify", branch]
    return subprocess.run(asked, capture_output=True, text=True).stdout.strip()


def shown(pull, world):
    if pull["state"] == "open":
        pull["head"]["sha"] = tip(pull["head"]["ref"]) or pull["head"]["sha"]
    if (edit := world.get("edit")) and edit not in served:
        served.append(edit)
        pull.update(edit, body=edit.get("body", "{}").replace("{}", pull["body"]))
    return pull


def create(asked):
    if any(pull["state"] == "open" for pull in pulls) or not tip(asked["head"]):
        error = {"resource": "PullRequest", "code": "custom", "message": "It cannot be opened."}
        return 422, {"message": "Validation Failed", "errors": [error]}
    number = len(pulls) + 1
    pull = asked | {
        "number": number,
        "node_id": f"PR_{number}",
        "html_url": f"{WEB}/pull/{number}",
        "state": "open",
        "merged_at": None,
        "head": {"ref": asked["head"], "sha": tip(asked["head"])},
        "base": {"ref": asked["base"], "sha": tip(asked["base"]), "repo": {"html_url": WEB}},
    }
    pulls.append(pull)
    return 201, pull


def answer(method, path, query, asked, world):
    """A status and a body. A list is paged, and so is the one that a third value names."""
    if path == "/graphql":
        pulls[int(asked["variables"]["id"][3:]) - 1]["draft"] = "ToDraft" in asked["query"]
        return 200, {"data": {}}
    match method, path.removeprefix("/repos/octo/app/").split("/"):
        case "POST", ["pulls"]:
            return create(asked)
        case "GET", ["pulls"]:
            own = [p for p in pulls if query["head"] == f"octo:{p['head']['ref']}"]
            return 200, [
                shown(p, world) for p in own if query.get("state", "open") in ("all", p["state"])
            ]
        case _, ["pulls", number]:
            if len(asked.get("body", "")) > 65536:
                return 422, {"message": "Validation Failed"}
            pulls[int(number) - 1].update(asked)
            return 200, shown(pulls[int(number) - 1], world)
        case "GET", ["pulls", _, "reviews" | "comments" as what]:
            return 200, world.get(what, [])
        case "GET", ["commits", commit, "check-runs"]:
            return 200, world.get("checks", {}).get(commit, []), "check_runs"
        case "GET", ["commits", commit, "status"]:
            return 200, world.get("statuses", {}).get(commit, []), "statuses"
        case "GET", ["collaborators", login, "permission"] if login in world.get("roles", {}):
            return 200, {"permission": world["roles"][login]}
    return 404, {"message": "Not Found"}


class Handler(BaseHTTPRequestHandler):
    def sent(self):
        data = self.rfile.read(int(self.headers["content-length"] or 0))
        while self.headers["transfer-encoding"] and (size := int(self.rfile.readline(), 16)):
            data += self.rfile.read(size + 2)[:-2]
        return json.loads(data or "{}")

    def handle_any(self):
        world, url = json.loads((FOLDER / "world.json").read_text()), urlsplit(self.path)
        query, asked, headers, key = dict(parse_qsl(url.query)), self.sent(), {}, ()
        troubles = [t for t in world.get("troubles", []) if t not in served]
        if self.headers["authorization"] != "token dummy":
            status, body = 401, {"message": "Bad credentials"}
        elif troubles and re.search(troubles[0]["at"], url.path):
            served.append(trouble := troubles[0])
            status, body, headers = (
                trouble["status"],
                {"message": trouble["say"]},
                trouble["headers"],
            )
        else:
            status, body, *key = answer(self.command, url.path, query, asked, world)
        if isinstance(body, list):
            page, each = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 100)
            if len(body) > page * each:
                more = (
                    f"http://api.github.localhost{url.path}?{urlencode(query | {'page': page + 1})}"
                )
                headers = {"Link": f'<{more}>; rel="next", <{more}>; rel="last"'}
            body = body[(page - 1) * each : page * each]
        data = json.dumps({key[0]: body} if key else body).encode()
        (FOLDER / "pulls.new").write_text(json.dumps(pulls))
        (FOLDER / "pulls.new").replace(FOLDER / "pulls.json")
        with (FOLDER / "requests").open("a") as log:
            print(time.monotonic(), self.command, url.path, status, file=log)
        self.send_response(status)
        headers = headers | {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = handle_any


server = HTTPServer(("127.0.0.1", 0), Handler)
(FOLDER / "port").write_text(f"{server.server_port}\n")
server.serve_forever()
