"""`init`: write the project's settings, or set the gate up in a CI service or on a server."""

import shlex
from typing import TypedDict

from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.local.settings import FILE
from gitmission.model import yamlio
from gitmission.ops import hooks
from gitmission.ops.project import Project
from gitmission.rules import detect

_SOURCE = "Set the CI variable GIT_MISSION_SOURCE to the git URL from which pip gets git mission."
CI = {
    "github": (
        ".github/workflows/mission-gate.yml",
        "Commit it, and make the check `mission-gate` required for the base branch.",
    ),
    "gitlab": (
        ".gitlab/mission-gate.yml",
        "Add `include: .gitlab/mission-gate.yml` to .gitlab-ci.yml, commit both, and switch on "
        "'Pipelines must succeed'.",
    ),
}


class Initialised(TypedDict):
    file: str
    written: bool
    """False when the file was there already, and was left as it is."""
    checks: list[str]
    setup: list[str]
    hooks: bool
    """Whether git now runs the gate."""


def init(project: Project) -> Initialised:
    """Propose `checks` and `setup` from what the project uses, in a new `.gitmission.yaml`."""
    project.require_writable()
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
    active = hooks.health(project)["active"]
    return Initialised(
        file=str(path), written=written, checks=tools.checks, setup=tools.setup, hooks=active
    )


def _top_files(project: Project) -> dict[str, str]:
    return {
        path.name: path.read_text("utf-8-sig", "replace")
        if path.name in detect.READ and path.is_file()
        else ""
        for path in project.checkout.iterdir()
    }


def _entry(key: str, commands: list[str], example: str) -> str:
    return yamlio.dump({key: commands}).decode().rstrip() if commands else f"# {key}: [{example}]"


class Posted(TypedDict):
    file: str
    written: bool
    """False when the file was there already, and was left as it is."""
    next: str


def add_ci(project: Project, service: str) -> Posted:
    name, step = CI[service]
    project.require_writable()
    path = project.checkout / name
    if written := not path.exists():
        text = (places.shipped("templates") / "ci" / f"{service}.yml").read_text("utf-8")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("@record@", shlex.quote(project.repo.record_branch)), "utf-8")
    return Posted(file=name, written=written, next=f"{step} {_SOURCE}")


def add_to_server(folder: str) -> Posted:
    server = Project(folder)
    if not server.repo.enabled("core.bare"):
        raise BadInput(
            f"{folder} is not a bare repository.",
            "On the server, name the repository that people push to, such as project.git.",
        )
    step = "Pushes that bring a mission's unfinished work to its base are now refused."
    return Posted(file=hooks.guard_server(server), written=True, next=step)
