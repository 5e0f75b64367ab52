"""Calls to a running MCP server"""

import os
import time
from types import SimpleNamespace

import missions
from mcp_client import Client
from stage import medians, ms, table, verdict

SIZES, ROUNDS, GOAL = (10, 200, 2_000), 21, 0.050


def run(stage):
    print(f"\nMedians of {ROUNDS}, from the request to the parsed reply.")
    took = {count: measure(missions.under_way(stage, count)) for count in SIZES}
    table(
        ["features", *(f"{count:,}" for count in SIZES), f"within {ms(GOAL)}"],
        (
            [
                name,
                *(ms(took[n][name]) for n in SIZES),
                "" if name == "start" else verdict(all(took[n][name] <= GOAL for n in SIZES)),
            ]
            for name in took[SIZES[0]]
        ),
    )


def measure(repo):
    here = SimpleNamespace(path=repo, env=dict(os.environ), machine=SimpleNamespace(started=[]))
    started = time.perf_counter()
    client = Client(here)
    start = time.perf_counter() - started

    def timed(tool, arguments=dict):
        def call():
            started = time.perf_counter()
            client(tool, **arguments())
            return time.perf_counter() - started

        return call

    reading = {f"`{tool}`": timed(tool) for tool in ("mission_status", "mission_list", "task_list")}
    retry = timed("mission_retry", lambda: {"feature": "t7", "note": f"Note {time.time()}"})
    took = medians(reading, ROUNDS) | medians({"`mission_retry`": retry}, ROUNDS)
    client.process.communicate()
    return {"start": start} | took
