import click

from gitmission.cli import cli


@click.command("help")
@click.argument("words", nargs=-1, metavar="[COMMAND]...")
def command(words: tuple[str, ...]) -> None:
    """Show the help of a command, or list the commands."""
    cli([*words, "--help"], prog_name="git mission")
