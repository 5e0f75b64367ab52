"""Whatever an agent prints, what we take from it can be stored and used."""

import json

import pytest

from gitmission.agents.claude import Claude
from gitmission.agents.codex import Codex
from gitmission.agents.command import AnyCommand
from gitmission.agents.gemini import Gemini
from gitmission.agents.opencode import OpenCode
from gitmission.agents.transcript import Reader


def heard(adapter, *events):
    reader = Reader(adapter(), lambda _: None)
    reader.stdout("".join(f"{json.dumps(event)}\n" for event in events).encode())
    reader.exited(0)
    return reader.transcript


def test_half_a_character_is_replaced():
    text = "whole \N{ROCKET}, half \ud83d"
    saying = {
        AnyCommand: {"type": "result", "result": text},
        Claude: {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}},
        Codex: {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
        Gemini: {"type": "message", "role": "assistant", "content": text},
        OpenCode: {"type": "text", "part": {"text": text}},
    }
    for adapter, event in saying.items():
        assert heard(adapter, event).said == "whole \N{ROCKET}, half ?"


@pytest.mark.parametrize("session", ["", "--flag", "a\0b", 7])
def test_a_session_that_could_be_no_argument_is_not_resumed(session):
    assert heard(Gemini, {"type": "init", "session_id": session}).session is None


@pytest.mark.parametrize("number", [-1, 1e308, float("nan")])
def test_an_absurd_number_is_unknown_and_the_rest_still_counts(number):
    limit = {"status": "rejected", "resetsAt": number}
    refused = {"type": "result", "is_error": True, "api_error_status": 429}
    fault = heard(Claude, {"type": "rate_limit_event", "rate_limit_info": limit}, refused).fault
    assert (fault.kind, fault.resets) == ("limit", None)
    assert heard(OpenCode, {"type": "step_finish", "part": {"cost": number}}).usage is None
