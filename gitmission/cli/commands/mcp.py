import gc

import click

from gitmission.cli.common import interactive, note


@click.command("mcp")
def command() -> None:
    """Serve missions and tasks to an agent, over MCP on stdin and stdout.

    Agent CLIs start this themselves, once `git mission install` has told them to.
    """
    from gitmission.mcp.server import serve

    if interactive():
        note("Waiting for an MCP client on stdin; Ctrl-D ends it. See: git mission install")
    gc.freeze()
    gc.set_threshold(2000)  # unlike other commands, this one lives for days
    serve()
