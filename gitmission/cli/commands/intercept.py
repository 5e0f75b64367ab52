import json
import os
import sys
from typing import Any

import click

from gitmission.errors import MissionError
from gitmission.ops import delegate
from gitmission.ops.project import Project
from gitmission.views import delegated


@click.command("intercept")
@click.argument("host", type=click.Choice(["claude", "opencode"]))
@click.argument("step", type=click.Choice(["call", "result"]))
def command(host: str, step: str) -> None:
    """Called by the hooks that `install --intercept` adds, with the host's event on stdin."""
    try:
        event = json.load(sys.stdin)
        project = Project(event.get("cwd", "."), agent=host)
        (_call if step == "call" else _result)(project, host, event)
    except (MissionError, ValueError, LookupError) as error:
        # Never with status 2, which would block the host's own call.
        raise click.ClickException(f"git mission let the subagent pass: {error}") from None


def _call(project: Project, host: str, event: dict[str, Any]) -> None:
    asked = event["tool_input"]
    subagent = asked.get("subagent_type") or "general-purpose"
    history = subagent == "fork" or bool(asked.get("task_id") or asked.get("resume"))
    nested = "agent_id" in event  # a subagent ends before a result could reach it
    call = delegate.Call(host, event["session_id"], subagent, asked["prompt"], history or nested)
    attended = not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    mode, task = delegate.decide(project, call, can_ask=host == "claude" and attended)
    if mode == "foreground":
        return
    reason = delegated.started(task) if task else delegated.question(subagent)
    if host == "claude":
        answer = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny" if task else "ask",
            "permissionDecisionReason": reason,
        }
        reason = json.dumps({"hookSpecificOutput": answer})
    click.echo(reason)


def _result(project: Project, host: str, event: dict[str, Any]) -> None:
    """Claude Code wakes its agent with what a hook that exits with 2 wrote to stderr."""
    claude = host == "claude"
    session = event["session_id"]
    if delegate.report(
        project, session, lambda task: click.echo(delegated.ended(task), err=claude)
    ):
        sys.exit(2 if claude else 0)
