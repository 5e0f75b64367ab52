"""What passes between us and an agent: its files and variables, and the answer it leaves."""

import shlex
from pathlib import Path
from typing import NamedTuple

from gitmission.agents import registry
from gitmission.agents.protocol import Launch
from gitmission.engine.site import Site
from gitmission.errors import BadInput
from gitmission.local.settings import read_input
from gitmission.model.document import MAX_HANDOFF, MAX_PLAN
from gitmission.model.handoff import Handoff, read_handoff
from gitmission.model.job import AgentJob, Resume
from gitmission.model.settings import AgentSettings
from gitmission.rules.files import EXCHANGE

HANDOFF = "handoff.yaml"
NO_HANDOFF = "the agent wrote no handoff"


class Answer(NamedTuple):
    """A handoff, the planner's own text, or the reason why there is neither."""

    handoff: Handoff | None = None
    text: str = ""
    problem: str = ""


class Exchange:
    def __init__(self, job: AgentJob, place: Site) -> None:
        self.job = job
        self.place = place
        self.folder = place.path / EXCHANGE
        self.file = self.folder / HANDOFF
        self.own = _anchored(registry.own(job.agent, job.settings), place.slot.repo.checkout)
        self.resume = job.resume if job.resume and job.resume.worktree == str(place.path) else None

    def launch(self, resume: Resume | None) -> Launch:
        return Launch(self.place.path, self.own, self.folder, resume, self.job.budget_usd)

    def env(self) -> dict[str, str]:
        job = self.job
        return self.place.env | {
            "GIT_MISSION_FEATURE": job.feature,
            "GIT_MISSION_ROLE": job.role,
            "GIT_MISSION_ATTEMPT": str(job.attempt),
            "GIT_MISSION_ASSERTIONS": " ".join(job.assertions),
            "GIT_MISSION_HANDOFF": str(self.file),
        }

    def lay_files(self) -> None:
        if not self.folder.is_dir() or self.folder.is_symlink():
            self.folder.unlink(missing_ok=True)
        for name, text in {".gitignore": "*\n", **self.job.files}.items():
            if not (self.folder / name).resolve().is_relative_to(self.place.path / EXCHANGE):
                continue  # a name from a record that was made elsewhere
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, "utf-8", "surrogateescape")

    def reports_success(self) -> bool:
        """Any other outcome may be what a careful program writes before it starts."""
        answer = self.answer()
        return answer.handoff.outcome == "success" if answer.handoff else not answer.problem

    def answer(self) -> Answer:
        """The handoff comes from its file alone: nothing that an agent prints is a result."""
        if not self.file.is_file():
            return Answer(problem=NO_HANDOFF)
        try:
            if self.job.role == "planner":
                return Answer(text=read_input(self.file, "", MAX_PLAN).decode(errors="replace"))
            return Answer(handoff=read_handoff(read_input(self.file, "", MAX_HANDOFF), HANDOFF))
        except BadInput as error:
            return Answer(problem=f"the handoff cannot be read:\n{error.message}")


def _anchored(own: AgentSettings, checkout: Path) -> AgentSettings:
    """`./my-agent` is the one in the user's checkout, which no agent can have changed."""
    first = (own.command or "").partition(" ")[0]
    if own.command and first.startswith(("./", "../")) and (checkout / first).is_file():
        return own.model_copy(update={"command": f"{shlex.quote(str(checkout))}/{own.command}"})
    return own
