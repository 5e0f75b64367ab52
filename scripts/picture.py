"""Redraw docs/run.svg from the screen of a real run of the demo, in tmux."""

import io
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rich.console import Console
from rich.text import Text

COLUMNS = 100

with tempfile.TemporaryDirectory() as scratch:
    tmux = ["tmux", "-S", f"{scratch}/socket"]
    demo = [sys.executable, "-m", "gitmission", "demo", f"{scratch}/demo"]
    subprocess.run([*tmux, "new-session", "-d", "-x", str(COLUMNS), "-y", "70", *demo], check=True)
    screens = []
    while shown := subprocess.run([*tmux, "capture-pane", "-pe"], capture_output=True).stdout:
        screens.append(shown.decode())
        time.sleep(0.1)

screen = max(screens, key=lambda shown: (shown.count("working"), shown.count("done")))
console = Console(record=True, width=COLUMNS, file=io.StringIO())
console.print(Text.from_ansi("\n".join(screen.rstrip().split("\n")[-18:])), no_wrap=True)
svg = console.export_svg(title="git mission run", unique_id="run")
offline = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.DOTALL)
(Path(__file__).parents[1] / "docs/run.svg").write_text(offline)
