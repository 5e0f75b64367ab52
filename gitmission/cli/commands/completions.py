import os

import click

from gitmission.cli.common import emit, json_option
from gitmission.ops import completions
from gitmission.views.terminal import Line


@click.command("completions")
@click.option("--remove", is_flag=True, help="Take them out again.")
@json_option
def command(remove: bool, as_json: bool) -> None:
    """Install the man page, and completion for bash, zsh and fish, under ~/.local/share.

    Git turns `git mission --help` into a request for that man page.
    """

    def view(paths: dict[str, str]) -> list[Line]:
        lines: list[Line] = [
            f"{'Removed' if remove else 'Wrote'} {path}" for path in paths.values()
        ]
        if not remove:
            folder = os.path.dirname(paths["zsh"])
            lines.append(f"For zsh, put this before compinit in ~/.zshrc: fpath+=({folder})")
        return lines or ["Nothing was installed."]

    emit(completions.remove() if remove else completions.install(), as_json, view)
