"""A mission as Factory's files. What they have no field for goes under a key of our own."""

import json
from typing import Any

from gitmission.model.mission import Branch, Mission
from gitmission.model.record import Account, Attempt, Feature
from gitmission.model.text import one_line
from gitmission.rules.assertions import judgements
from gitmission.rules.factory import contract

FEATURES, CONTRACT, ABOUT = "features.json", "validation-contract.md", "mission.md"
OURS = "gitMission"
_STATUS = {"done": "completed", "cancelled": "cancelled"}
_STATE = {"complete": "completed", "merged": "completed", "blocked": "awaiting_input"}


def files(mission: Mission, branch: Branch | None, accounts: list[Account]) -> dict[str, bytes]:
    head = mission.head
    tip = branch or mission.tip
    judged = judgements(mission, tip.tree if tip else "")
    features = [f for f in mission.features.values() if not f.removed]
    plan = head.model_dump(include={"id", "title", "goal", "checks", "validators", "assertions"})
    states = {
        a.id: judged[a.id].model_dump(include={"status", "evidence"})
        if a.id in judged
        else {"status": "pending"}
        for a in head.assertions
    }
    attempts = {(f.id, a.task): (f, a) for f in features for a in f.attempts}
    trees = {
        FEATURES: {"features": [_feature(feature) for feature in features], OURS: plan},
        "validation-state.json": {"assertions": states},
        "state.json": {
            "missionId": head.id,
            "state": _STATE.get(head.state, "paused"),
            "createdAt": head.created.at,
            "updatedAt": max([head.created.at, *(a.ended for _, a in attempts.values())]),
        },
        **dict(
            _handoff(*attempts[account.feature, account.task], account)
            for account in accounts
            if account.handoff and (account.feature, account.task) in attempts
        ),
    }
    texts = {
        ABOUT: about(head.title, head.goal),
        CONTRACT: "\n".join(["# Validation Contract\n", *map(contract.section, head.assertions)]),
        **{
            path: json.dumps(tree, indent=2, ensure_ascii=False) + "\n"
            for path, tree in trees.items()
        },
    }
    return {path: text.encode() for path, text in texts.items()}


def about(title: str, goal: str) -> str:
    return f"# {one_line(title, 10_000)}\n\n{goal}".strip() + "\n"


def _feature(feature: Feature) -> dict[str, Any]:
    return {
        "id": feature.id,
        "description": feature.description,
        "skillName": "worker" if feature.builds else f"{feature.kind}-validator",
        "milestone": feature.milestone,
        "status": _STATUS.get(feature.status, "pending"),
        "preconditions": feature.needs or [],
        "expectedBehavior": [],
        "verificationSteps": feature.verify,
        "fulfills": feature.fulfills,
        "workerSessionIds": [attempt.task for attempt in feature.attempts],
        OURS: feature.model_dump(include={"kind", "needs", "verify", "agent"}),
    }


def _handoff(feature: Feature, attempt: Attempt, account: Account) -> tuple[str, dict[str, Any]]:
    said = account.handoff
    assert said
    landed = attempt.result in ("landed", "judged")
    time = attempt.ended.replace(":", "-").replace(".", "-")
    return f"handoffs/{time}__{feature.id}__{account.task}.json", {
        "timestamp": attempt.ended,
        "workerSessionId": attempt.task,
        "featureId": feature.id,
        "milestone": feature.milestone,
        **({"commitId": feature.commits[-1]} if landed and feature.commits else {}),
        "successState": said.outcome if landed else "failure",
        "returnToOrchestrator": not landed,
        "handoff": {
            "salientSummary": said.summary,
            "whatWasImplemented": said.summary,
            "whatWasLeftUndone": "\n".join(said.left_undone),
            "verification": {
                "commandsRun": [
                    {"command": ran.command, "exitCode": ran.exit_code, "observation": ran.output}
                    for ran in account.ran
                ]
            },
            "tests": {
                "added": [
                    {"file": path, "cases": []} for path in (said.tests.added if said.tests else [])
                ],
                "coverage": said.tests.coverage if said.tests else "",
            },
            "discoveredIssues": [
                {
                    "severity": i.severity,
                    "description": i.description,
                    "suggestedFix": i.suggested_fix,
                }
                for i in said.issues
            ],
        },
    }
