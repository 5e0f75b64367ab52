"""Every command, as the help groups them. Listing them imports none."""

GROUPS = {
    "Start here": {
        "plan": "Have an agent turn a goal into a plan",
        "run": "Build, check and validate a mission",
        "merge": "Merge a complete mission into its base",
    },
    "Set up": {
        "init": "Write .gitmission.yaml for this project",
        "doctor": "Check the set-up, and say how to fix it",
        "install": "Add /mission and /task to your agent CLIs",
        "uninstall": "Remove the hooks and agent files; keep the record",
        "completions": "Install the man page and shell completion",
        "demo": "Run a small mission with a scripted agent",
        "mcp": "Serve the operations to an agent, over stdio",
    },
    "Plan": {
        "create": "Record a plan file as a mission",
        "edit": "Change a mission's plan",
        "artifact": "Keep specs and notes with a mission",
        "schema": "Print the JSON Schema of plans, settings or handoffs",
        "import": "Import missions in the Factory format",
        "export": "Write a mission in the Factory format",
    },
    "Look": {
        "status": "Show where a mission stands",
        "list": "List the missions",
        "show": "Show a feature and its attempts",
        "items": "List open issues and unfinished work",
        "log": "Show a mission's events",
        "blame": "Trace a file's lines to features",
        "report": "Write a mission up for a reviewer",
    },
    "Steer": {
        "pause": "Pause a mission",
        "resume": "Go on with a paused mission",
        "cancel": "Cancel a mission or a feature",
        "retry": "Give a feature more attempts",
        "fix": "Have an agent fix items",
        "dismiss": "Close items without a fix",
        "take": "Build a feature yourself",
        "handoff": "Submit a feature that you built",
        "chat": "Open a feature's agent interactively",
        "revert": "Undo a landed feature",
    },
    "Finish": {
        "gate": "Say whether a mission or a revision may be merged",
        "complete": "Mark a mission complete, if nothing blocks it",
        "sync": "Share missions through a remote",
        "pr": "Open or update a pull request",
        "clean": "Remove idle worktrees and merged missions' branches",
    },
    "More": {
        "task": "Run one agent job; list, read and stop tasks",
        "help": "Show the help of a command",
    },
}
HIDDEN = ("hook", "intercept")
"""Called by programs, and left out of the help."""
