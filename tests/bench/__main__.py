"""Time git mission beside its peers, and print Markdown tables. See docs/benchmarks.md."""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

import peers  # noqa: E402
import stage  # noqa: E402

FIRST = ["schedule", "runners", "overhead", "queue", "scale", "commands"]
FOUND = sorted(path.stem for path in (HERE / "sections").glob("*.py"))
SECTIONS = list(dict.fromkeys([*FIRST, *FOUND]))


def main():
    parser = argparse.ArgumentParser(prog="python tests/bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--seed", type=int, default=1, help="draws the plans and the durations")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}; use: {', '.join(SECTIONS)}")
    if args.inside:
        section = importlib.import_module(f"sections.{args.sections[0]}")
        print(f"\n### {section.__doc__.strip()}", flush=True)
        section.run(stage.Stage(args.inside, args.seed))
        return
    peers.install()
    git = subprocess.check_output(["git", "--version"], text=True).split()[2]
    machine = f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, git {git}"
    print(f"Seed {args.seed}; {machine}; {', '.join(peers.PACKAGES)}.", flush=True)
    failed = [name for name in args.sections or SECTIONS if not run_section(name, args.seed)]
    sys.exit(f"These sections failed: {', '.join(failed)}" if failed else 0)


def run_section(name, seed):
    """In a process of its own, with a throwaway home and a network of loopback alone."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="mission-bench-") as made:
        folder = Path(made).resolve()
        argv = [sys.executable, str(HERE), name, f"--seed={seed}", f"--inside={folder}"]
        env = stage.furnish(folder, peers.programs())
        status = subprocess.run([*stage.without_network(), *argv], env=env).returncode
    print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    return status == 0


main()
