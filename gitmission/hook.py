"""What hooks/gate runs. It goes round the command line, which is slow to load."""

import sys

from gitmission.errors import MissionError
from gitmission.model.text import printable
from gitmission.ops.guard import Update, require_allowed
from gitmission.ops.project import Project


def main(route: str, ref: str, new: str, old: str, *missions: str) -> int:
    try:
        require_allowed(Project(), Update.of(route, ref, new, old), list(missions))
    except MissionError as error:
        print(printable(f"git mission: {error}"), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
