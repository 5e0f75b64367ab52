"""`install`: put /mission, /task and the MCP server into the agent CLIs, and take them out."""

import contextlib
import json
import shutil
from pathlib import Path
from typing import Any, TypedDict

from gitmission.agents import hosts
from gitmission.agents.hosts import HOSTS
from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.ops.caller import refuse_mission_agents
from gitmission.ops.project import Project
from gitmission.rules import config_files
from gitmission.rules.config_files import Entry

_BOM = "\ufeff"


class Installed(TypedDict):
    folder: str
    agents: dict[str, str]
    """For each agent CLI, what the user does next."""
    intercepted: list[str]
    written: list[str]
    kept: list[str]
    """Files in which the user's own text stands in place of ours."""


def install(
    project: Project,
    folder: Path | None = None,
    agents: list[str] | None = None,
    intercept: bool = False,
) -> Installed:
    """For `agents`, or else each CLI on PATH. If one file cannot be read, none is written."""
    refuse_mission_agents(project.repo)
    folder = (folder or project.checkout).resolve()
    if not (names := agents or [name for name in HOSTS if shutil.which(name)]):
        raise BadInput(
            f"None of {', '.join(HOSTS)} is on PATH.",
            "Install one, or write its files anyway: git mission install --agent claude",
        )
    changes = _Changes(folder)
    originals = _Originals(project, folder)
    for host in (HOSTS[name] for name in names):
        for path, text in hosts.files(host, intercept).items():
            old = changes.read(path)
            if old is not None and not hosts.unedited(old):
                changes.kept.append(path)
            elif old is None or old.replace("\r\n", "\n") != text:
                changes.new[path] = text
        for entry in hosts.entries(host, folder, intercept):
            old = changes.read(entry.file)
            if changes.edit(entry, adding=True):
                originals.note(entry.file, old, changes.new[entry.file])
    originals.save()
    return Installed(
        folder=str(folder),
        agents={name: HOSTS[name].first for name in names},
        intercepted=[n for n in names if intercept and (HOSTS[n].hooks or HOSTS[n].plugin)],
        written=changes.write(),
        kept=sorted(set(changes.kept)),
    )


def remove(project: Project) -> list[str]:
    """From the checkout, and from every folder that this clone installed into."""
    removed: list[str] = []
    for folder in dict.fromkeys([project.checkout, *map(Path, _Originals.every(project))]):
        changes = _Changes(folder)
        originals = _Originals(project, folder)
        for path, (before, after) in originals.files.items():
            if changes.read(path) == after:
                changes.new[path] = before
        for host in HOSTS.values():
            for path in hosts.files(host, intercept=True):
                if (text := changes.read(path) or "") and hosts.unedited(text):
                    changes.new[path] = None
                elif hosts.sealed(text):
                    changes.kept.append(path)
            for entry in (host.server, *hosts.entries(host, folder, intercept=True)):
                if "mission" in (changes.read(entry.file) or ""):
                    changes.edit(entry, adding=False)
        within = Path() if folder == project.checkout else folder
        for path in changes.write():
            part = "our entries from " if changes.new[path] else ""
            removed.append(f"{part}{within / path}")
        for path in sorted(set(changes.kept)):
            project.note(f"{within / path} is left as it is, since you changed our part of it")
    _Originals.file(project).unlink(missing_ok=True)
    return removed


class _Changes:
    """The new text of files in one folder, until it is written. None removes a file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.new: dict[str, str | None] = {}
        self.kept: list[str] = []

    def read(self, path: str) -> str | None:
        if path in self.new or not (self.folder / path).exists():
            return self.new.get(path)
        return (self.folder / path).read_bytes().decode(errors="surrogateescape")

    def edit(self, entry: Entry, adding: bool) -> bool:
        old = self.read(entry.file) or ""
        change = config_files.with_entry if adding else config_files.without_entry
        try:
            new = change(old.removeprefix(_BOM), entry)
        except config_files.Theirs:
            self.kept.append(entry.file)
            return False
        except ValueError as error:
            cause = str(error).replace("<string>:", "line ")
            raise BadInput(
                f"{self.folder / entry.file} cannot be read: {cause}",
                "Nothing was changed there. Correct the file, then run the command again.",
            ) from None
        if changed := new != old.removeprefix(_BOM):
            mark = _BOM if old.startswith(_BOM) else ""
            self.new[entry.file] = mark + new if new else None
        return changed

    def write(self) -> list[str]:
        for name, text in self.new.items():
            path = self.folder / name
            if text is not None:  # in place, so that a link and the file's mode stay
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode(errors="surrogateescape"))
                continue
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):  # the first folder that is not empty
                for parent in Path(name).parents[:-1]:
                    (self.folder / parent).rmdir()
        return sorted(self.new)


class _Originals:
    """Config files before and after we changed them, so that they can come back byte for byte."""

    def __init__(self, project: Project, folder: Path) -> None:
        self._project = project
        self._folder = str(folder)
        self.files: dict[str, list[str | None]] = self.every(project).get(self._folder, {})

    @staticmethod
    def file(project: Project) -> Path:
        return project.repo.local / "installed.json"

    @classmethod
    def every(cls, project: Project) -> dict[str, Any]:
        try:
            return dict(json.loads(cls.file(project).read_bytes()))
        except (OSError, ValueError):
            return {}

    def note(self, path: str, old: str | None, new: str | None) -> None:
        before, after = self.files.get(path, [old, old])
        self.files[path] = [before if after == old else old, new]

    def save(self) -> None:
        every = self.every(self._project) | {self._folder: self.files}
        places.replace(self.file(self._project), json.dumps(every).encode())
