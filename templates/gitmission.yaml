# Settings for git mission. All are optional; `git mission schema settings` lists the rest.

# We run these on every merged result. A feature lands only if they pass.
{checks}

# Prepares a worktree, each time it is used. What it builds is kept for the next time.
{setup}

# Ignored files that a worktree needs. Agents can read them; they are never committed.
# copy: [.env]

# default_agent: claude    # left out: the first agent CLI found
# jobs: 4                  # agents at once
# limits: {{attempts: 3, rounds: 5, timeout: 60m, budget_usd: 20}}
