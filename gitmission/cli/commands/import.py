from pathlib import Path

import click

from gitmission.cli.common import emit, interactive, json_option, project
from gitmission.local.factory_folders import below
from gitmission.model.text import one_line
from gitmission.ops.migrate import import_mission, offers
from gitmission.rules.factory.exporting import FEATURES
from gitmission.views import migrate as view


@click.command("import")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--id", "name", metavar="ID", help="The mission's id. Default: from its title.")
@json_option
def command(folder: Path | None, name: str | None, as_json: bool) -> None:
    """Take in a mission of Factory or opencode-missions, from the folder with its features.json.

    With no DIR, look where those tools keep missions, and offer this repository's.
    """
    here = project()
    if folder and folder.name == FEATURES and folder.is_file():
        folder = folder.parent
    if folder and ((folder / FEATURES).exists() or not below(folder)):
        return emit(import_mission(here, folder, name), as_json, view.imported)
    found = offers(here, folder)
    new = [offer for offer in found if not offer["imported_as"]]
    if as_json or not (new and interactive()):
        return emit(found, as_json, view.offers)
    for offer in new:
        question = one_line(f"Import {offer['title']} from {offer['folder']}?", 400)
        if click.confirm(question, default=bool(offer["ours"]), err=True):
            emit(import_mission(here, Path(offer["folder"]), name), False, view.imported)
    return None
