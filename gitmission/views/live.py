"""The view that follows a running mission. Without a terminal, notes are plain lines."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.live import Live
from rich.text import Text

from gitmission.errors import MissionError
from gitmission.model.status import Status
from gitmission.views import status as status_view
from gitmission.views import terminal
from gitmission.views.terminal import Line


def stamped(note: str) -> Line:
    return [(time.strftime("%H:%M:%S "), "dim"), note]


@contextlib.contextmanager
def following(status: Callable[[], Status]) -> Iterator[Callable[[str], None]]:
    """Keep the status at the foot of the terminal. Yields a function that prints above it."""
    console = Console(file=sys.stderr, no_color=not terminal.colour, highlight=False)
    frame = Text()

    def draw() -> Text:
        nonlocal frame
        with contextlib.suppress(MissionError):  # the run itself reports what is wrong
            now = status()
            rows = status_view.feature_table(
                now["features"], max(console.height - 9, 3), console.width
            )
            frame = Text("\n", no_wrap=True, overflow="ellipsis").join(
                map(_text, ["", *status_view.heading(now), *rows])
            )
        return frame

    with Live(get_renderable=draw, console=console, refresh_per_second=1, transient=True):
        yield lambda note: console.print(_text(stamped(note)))


def _text(line: Line) -> Text:
    return Text.assemble(*((t, s if terminal.colour else "") for t, s in terminal.spans(line)))
