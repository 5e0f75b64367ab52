"""`import` and `export`: missions in the Factory format."""

from pathlib import Path
from typing import TypedDict

from gitmission.errors import BadInput, Refused
from gitmission.git import branch as branches
from gitmission.local import factory_folders
from gitmission.local.settings import read_input
from gitmission.model.document import parse, require_size
from gitmission.model.names import id_problem
from gitmission.model.status import Status
from gitmission.model.text import count, listing
from gitmission.ops import create, find
from gitmission.ops.project import Project
from gitmission.ops.status import status
from gitmission.rules import plan as plans
from gitmission.rules.factory import exporting, importing
from gitmission.rules.factory.exporting import ABOUT, CONTRACT, FEATURES
from gitmission.rules.factory.source import HINT, Source, decoded

GUIDES = (ABOUT, CONTRACT, "AGENTS.md")
"""They become artifacts, which agents are given."""
HISTORY = (FEATURES, "validation-state.json", "progress_log.jsonl", "handoffs/*.json")


class Offer(TypedDict):
    folder: str
    title: str
    ours: bool | None
    """Whether it is this repository's. None where its files do not say."""
    imported_as: str | None


class Import(Status):
    notes: list[str]
    """What was left out or changed."""


class Export(TypedDict):
    mission: str
    folder: str
    files: list[str]


def offers(project: Project, folder: Path | None = None) -> list[Offer]:
    """The missions below `folder`, or else in the usual places, that may be this repository's."""
    own = factory_folders.below(folder) if folder else factory_folders.in_project(project.checkout)
    checkouts = [path.resolve() for path in project.repo.worktrees()]
    readable = [s["id"] for s in project.record.summaries() if s["state"] != "damaged"]
    imported = {project.record.load(name).head.created.reason: name for name in readable}
    found = []
    for place in dict.fromkeys(own if folder else own + factory_folders.in_home()):
        where = factory_folders.worked_in(place)
        ours = place in own or (any(map(where.is_relative_to, checkouts)) if where else None)
        if ours is not False:
            about = read_input(place / ABOUT, HINT) if (place / ABOUT).is_file() else b""
            title = importing.title_of(about.decode("utf-8-sig", "replace"), place.name)
            known = imported.get(_provenance(place))
            found.append(Offer(folder=str(place), title=title, ours=ours, imported_as=known))
    return found


def _provenance(folder: Path) -> str:
    return f"imported from {folder.resolve().name}"


def import_mission(project: Project, folder: Path, name: str | None = None) -> Import:
    """Record the mission in `folder`. Its commands run only once a person has approved them."""
    writer = project.writer
    file = folder / FEATURES
    data = read_input(file, "Name the folder of one mission, which holds that file.")
    notes: list[str] = []
    texts = _texts(folder, notes)
    found = importing.read(
        parse(Source, data, str(file), HINT),
        texts.get(CONTRACT, ""),
        texts.get(ABOUT, ""),
        folder.resolve().name,
    )
    plan = found.plan.model_copy(update={"id": name or found.plan.id})
    _require_free(project, plans.mission_id(plan))
    if problems := plans.problems(plan):
        raise BadInput(f"{file}: {problems[0][1]}", HINT)
    base, start = create.choose_base(project, None)
    by = project.signature(_provenance(folder))
    event = plans.creation(plan, project.settings, base, start, by)
    event = importing.with_history(event, found.statuses)
    event.files = {
        f"{'artifacts' if path in GUIDES else 'imported'}/{path}": writer.mask(text).encode()
        for path, text in texts.items()
    }
    head = create.record(project, event)
    return Import(**status(project, head.id), notes=found.notes + notes)


def _require_free(project: Project, name: str) -> None:
    hint = "Nothing was written. Give it another id with --id."
    if problem := id_problem(name):
        raise BadInput(f"{name!r} cannot be a mission's id: {problem}.", hint)
    if name.lower() in map(str.lower, project.record.folders(project.record.tip())):
        raise Refused(f"There is a mission {name} already.", hint)


def _texts(folder: Path, notes: list[str]) -> dict[str, str]:
    """The files that are kept. A link is not followed: it could name any file of this machine."""
    texts, unread = {}, []
    for path in (path for pattern in GUIDES + HISTORY for path in sorted(folder.glob(pattern))):
        name = path.relative_to(folder).as_posix()
        try:
            if path.resolve() != folder.resolve() / name or not name.isprintable():
                raise BadInput(f"{path} is a link.", HINT)
            data = read_input(path, HINT)
            require_size(data, str(path), HINT)
            texts[name] = decoded(data, str(path))
        except BadInput:
            if name == CONTRACT:
                raise
            unread.append(name)
    kept = {name.partition("/")[0] for name in [*texts, *unread]}
    others = sorted(path.name for path in folder.iterdir() if path.name not in kept)
    left = {"Files left out as links, too large or no text": unread, "Files left out": others}
    notes += [f"{what}: {listing(names)}" for what, names in left.items() if names]
    if CONTRACT not in texts:
        notes.append(f"There is no {CONTRACT}, so the mission has no assertions.")
    if history := [name for name in texts if name not in (*GUIDES, FEATURES)]:
        notes.append(f"Kept as history, which the gate ignores: {count(len(history), 'file')}")
    return texts


def export(project: Project, mission: str | None, folder: Path) -> Export:
    """Write the mission into a new or empty folder."""
    found = find.mission(project, mission)
    record = project.record
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(
            f"{folder} is not an empty folder.",
            f"Name a new one: git mission export {found.id} DIR",
        )
    branch = None if found.head.state == "merged" else branches.read(project.repo, found)
    files = exporting.files(found, branch, record.accounts(found.id, found.attempts()))
    if rules := record.read(found.id, ["artifacts/AGENTS.md"])[0]:
        files["AGENTS.md"] = rules
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return Export(mission=found.id, folder=str(folder), files=list(files))
