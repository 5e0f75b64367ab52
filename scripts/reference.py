"""Write docs/commands.md and the man page from the commands' own help. `--check` only compares."""

import inspect
import re
import sys
import textwrap
from pathlib import Path

import click

from gitmission import __version__
from gitmission.cli import cli
from gitmission.cli.index import GROUPS

ROOT = Path(__file__).parents[1]
INTRODUCTION = """\
A MISSION may be left out when only one is unmerged. A FEATURE is `feature` or `mission/feature`.
Results go to stdout, progress and errors to stderr. All commands take `-h` and `--no-color`."""
STATUSES = {
    "0": "Done.",
    "1": "Refused by the gate, or the mission needs a person.",
    "2": "Bad usage or input. Nothing was written.",
    "3": "Paused: by a person, the budget, a usage limit or a failed login.",
}


def described(name, command, parent):
    """The usage, text and options of a command, or of each command in a group."""
    context = click.Context(command, parent, name)
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from described(child, command.get_command(context, child), context)
        return
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    flags = [param for param in command.params if isinstance(param, click.Option)]
    assert all(flag.help for flag in flags), f"an option of {name} has no help"
    records = [
        (flag.get_help_record(context), flag.help + " Required." * flag.required) for flag in flags
    ]
    options = [
        (record[0], text) for record, text in records if record and record[0] != "--no-color"
    ]
    yield (
        usage.replace(" [OPTIONS]", ""),
        inspect.cleandoc(command.help).replace("\b\n", ""),
        options,
    )


def sections():
    root = click.Context(cli, info_name="git mission")
    for title, names in GROUPS.items():
        yield (
            title,
            [d for name in names for d in described(name, cli.get_command(root, name), root)],
        )


def markdown():
    lines = ["# Commands", "", "<!-- Written by scripts/reference.py. -->", "", INTRODUCTION, ""]
    lines += ["| Exit status | Meaning |", "| --- | --- |"]
    lines += [f"| {status} | {meaning} |" for status, meaning in STATUSES.items()]
    for title, commands in sections():
        lines += ["", f"## {title}"]
        for usage, text, options in commands:
            lines += ["", f"### `{usage}`", "", text, *([""] if options else [])]
            lines += [
                textwrap.fill(f"- `{flags}`: {meaning}", 100, subsequent_indent="  ")
                for flags, meaning in options
            ]
    return "\n".join(lines) + "\n"


def roff(text):
    text = text.replace("\\", r"\e").replace("-", r"\-")
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    return re.sub(r"(?m)^(?=[.'])", r"\\&", text).replace("\n\n", "\n.sp\n")


def man_page():
    lines = [f'.TH GIT\\-MISSION 1 "" "git mission {__version__}" "Git Manual"', ".SH NAME"]
    lines += [roff(f"git-mission - {cli.help[0].lower()}{cli.help[1:-1]}"), ".SH SYNOPSIS"]
    lines += [roff("`git mission` COMMAND [OPTIONS] [ARGUMENTS]"), ".SH DESCRIPTION"]
    lines.append(roff(INTRODUCTION))
    for title, commands in sections():
        lines.append(f".SH {title.upper()}")
        for usage, text, options in commands:
            lines += [".TP", roff(f"`{usage}`"), roff(text), ".RS"]
            lines += [
                roff_line for f, m in options for roff_line in (".TP", roff(f"`{f}`"), roff(m))
            ]
            lines.append(".RE")
    lines.append(".SH EXIT STATUS")
    lines += [line for status, meaning in STATUSES.items() for line in (".TP", status, meaning)]
    return "\n".join(lines) + "\n"


pages = {"docs/commands.md": markdown(), "templates/shell/git-mission.1": man_page()}
for path, text in pages.items():
    if "--check" not in sys.argv:
        (ROOT / path).write_text(text)
    elif (ROOT / path).read_text() != text:
        sys.exit(f"{path} is out of date. Run: .venv/bin/python scripts/reference.py")
