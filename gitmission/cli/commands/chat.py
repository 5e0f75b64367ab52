import signal
import sys
import threading

import click

from gitmission.cli.common import agent_option, emit, feature_argument, interactive, project
from gitmission.errors import BadInput
from gitmission.ops.chat import chat
from gitmission.views.chat import chatted


@click.command("chat")
@feature_argument
@agent_option("Use this agent instead of the feature's.")
@click.option("--fresh", is_flag=True, help="Start a new session, even if there is one to resume.")
def command(feature: str, agent: str | None, fresh: bool) -> None:
    """Open a feature's agent interactively, in the feature's worktree and session.

    An attempt that is running is stopped first, and none starts until you leave. Changes are
    kept. If the agent writes a handoff, the work is checked, and lands if it passes.
    """
    if not interactive():
        raise BadInput(
            "chat needs a terminal.",
            f"Without one, steer with: git mission retry {feature} --note TEXT",
        )
    hang_up = threading.Event()
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *_: hang_up.set())
    done = chat(project(), feature, agent, fresh, hang_up)
    emit(done, False, chatted)
    sys.exit(1 if done["problem"] or done["exit_status"] not in (0, 130, -signal.SIGINT) else 0)
