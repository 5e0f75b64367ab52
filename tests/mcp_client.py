"""The least of an MCP client: JSON-RPC lines to a real `git mission mcp`."""

import itertools
import json
import subprocess


class Client:
    """`answers` are what its user gives to the server's questions. With none, it cannot ask."""

    def __init__(self, checkout, answers=None, env=None):
        self.answers, self.questions, self._ids = answers, [], itertools.count()
        self.process = subprocess.Popen(
            ["git-mission", "mcp"],
            cwd=checkout.path,
            env=checkout.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        checkout.machine.started.append(self.process)
        self.request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={} if answers is None else {"elicitation": {}},
            clientInfo={"name": "host", "version": "1"},
        )
        self._send(method="notifications/initialized")

    def _send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method, **params):
        self._send(id=next(self._ids), method=method, params=params)
        while "method" in (message := json.loads(self.process.stdout.readline())):
            self.questions.append(message["params"]["message"])
            self._send(id=message["id"], result=self.answers.pop(0))
        return message["result"]

    def __call__(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result["content"][0]["text"]
        return json.loads(result["content"][0]["text"])

    def refused(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert result["isError"], result
        return result["content"][0]["text"]
