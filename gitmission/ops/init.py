"""`init`: write the project's settings."""

from typing import TypedDict

from gitmission.local import places
from gitmission.local.settings import FILE
from gitmission.model import yamlio
from gitmission.ops.project import Project
from gitmission.rules import detect


class Initialised(TypedDict):
    file: str
    written: bool
    """False when the file was there already, and was left as it is."""
    checks: list[str]
    setup: list[str]


def init(project: Project) -> Initialised:
    """Propose `checks` and `setup` from what the project uses, in a new `.gitmission.yaml`."""
    project.writer.writable_tip()
    path = project.checkout / FILE
    if written := not path.exists():
        tools = detect.propose(_top_files(project))
        template = (places.shipped("templates") / "gitmission.yaml").read_text()
        checks = _entry("checks", tools.checks, "make test")
        path.write_text(
            template.format(checks=checks, setup=_entry("setup", tools.setup, "make deps"))
        )
    else:
        tools = detect.Tools(project.settings.setup, project.settings.checks)
    return Initialised(file=str(path), written=written, checks=tools.checks, setup=tools.setup)


def _top_files(project: Project) -> dict[str, str]:
    return {
        path.name: path.read_text("utf-8-sig", "replace")
        if path.name in detect.READ and path.is_file()
        else ""
        for path in project.checkout.iterdir()
    }


def _entry(key: str, commands: list[str], example: str) -> str:
    return yamlio.dump({key: commands}).decode().rstrip() if commands else f"# {key}: [{example}]"
