import click

from gitmission.cli.common import emit, feature_argument, json_option, note, project
from gitmission.ops.take import take


@click.command("take")
@feature_argument
@json_option
def command(feature: str, as_json: bool) -> None:
    """Build a feature yourself. Prints the path of a worktree that holds its work so far.

    Any agent on it is stopped. Hand it in with `handoff`, or give it back with `retry`.
    """
    taken = take(project(), feature)
    emit(taken, as_json, lambda _: [taken["path"]])
    note(f"Hand it in with: git mission handoff {taken['mission']}/{taken['feature']} -m SUMMARY")
