"""What `import` found and took in, and what `export` wrote."""

import shlex

from gitmission.model.text import count, one_line
from gitmission.ops.migrate import Export, Import, Offer
from gitmission.views import status
from gitmission.views.terminal import Line


def offers(found: list[Offer]) -> list[Line]:
    lines: list[Line] = []
    for offer in found:
        doubt = "" if offer["ours"] else " (its files name no repository)"
        step = f"git mission import {shlex.quote(offer['folder'])}"
        known = offer["imported_as"] and f"imported as {offer['imported_as']}"
        lines += [[(one_line(offer["title"]), "bold"), doubt], f"  {known or step}"]
    return lines or ["Found no mission of this repository. Name a folder: git mission import DIR"]


def imported(result: Import) -> list[Line]:
    notes: list[Line] = [f"  {one_line(note, 400)}" for note in result["notes"]]
    return [*status.heading(result), *notes, *status.outlook(result)]


def exported(result: Export) -> list[Line]:
    return [
        f"Wrote {result['mission']} to {result['folder']}: {count(len(result['files']), 'file')}"
    ]
