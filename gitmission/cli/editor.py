"""Let a person change a plan in the editor that git would open."""

import subprocess
from collections.abc import Callable
from typing import TypeVar

import click

from gitmission.cli.common import interactive, note
from gitmission.errors import BadInput, MissionError
from gitmission.git import checkout
from gitmission.local import places
from gitmission.local.settings import read_input
from gitmission.model import yamlio
from gitmission.model.names import new_id
from gitmission.model.plan import Plan
from gitmission.ops.create import read_plan
from gitmission.ops.project import Project

T = TypeVar("T")


def revise(project: Project, plan: Plan, apply: Callable[[Plan], T], keep: bool) -> T:
    """The file stays if it is refused, or with `keep`, so that no typing is lost."""
    path = project.repo.local / "drafts" / f"{new_id(plan.id or 'plan', 2)}.yaml"
    places.replace(path, yamlio.dump(plan.model_dump(mode="json", exclude_defaults=True)))
    kept = f"Your text is kept. Go on with: git mission edit {plan.id} --file {path}"
    while True:
        open_file(project, str(path))
        try:
            result = apply(read_plan(read_input(path, kept), path.name))
        except MissionError as error:
            if interactive():
                note(str(error))
                if click.confirm("Edit it again?", default=True, err=True):
                    continue
            raise type(error)(error.message, f"{error.hint}\n{kept}") from None
        if keep:
            note(kept)
        else:
            path.unlink()
        return result


def open_file(project: Project, path: str) -> None:
    editor = checkout.editor(project.repo)
    if not editor or subprocess.call(["sh", "-c", f'{editor} "$@"', editor, path]):
        raise BadInput(
            f"The editor `{editor}` failed, so nothing was changed."
            if editor
            else "No editor is set.",
            f"Set $EDITOR, or change {path} yourself and give it to: git mission edit --file",
        )
