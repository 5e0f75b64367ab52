"""`.gitmission.yaml` and the user's `config.yaml`."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from gitmission.model.base import Command, Listed, Mode, Model, Role, ValidatorKind


def seconds(value: Any) -> float:
    """A duration such as `90s` or `1h30m`. A bare number is seconds."""
    import pytimeparse2

    parsed = pytimeparse2.parse(str(value))
    if not isinstance(parsed, int | float) or parsed <= 0:
        raise ValueError(f"{value!r} is not a duration; write it like 90s, 45m or 2h")
    return parsed


def _inside(path: str) -> str:
    if path.startswith(("/", "~")) or {"..", ".git"} & set(path.split("/")) or not path.strip("./"):
        raise ValueError(f"{path!r} must be a path inside the checkout")
    return path


Duration = Annotated[
    float, BeforeValidator(seconds), WithJsonSchema({"type": ["string", "number"]})
]
Commands = Annotated[list[Command], Listed]


class AgentSettings(Model):
    command: Command | None = Field(None, description="Any program, run by sh.")
    type: str | None = Field(None, description="The adapter, where it differs from the name.")
    model: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    withhold: Annotated[list[str], Listed] = Field(
        [], description="Variables of yours that the agent does not inherit."
    )
    bypass: bool = Field(False, description="Switch off the agent's own permission checks.")


class Limits(Model):
    attempts: int = Field(3, ge=1)
    rounds: int = Field(5, ge=1)
    timeout: Duration = Field(3600, description="The longest that an agent or a command may run.")
    idle: Duration = Field(900, description="The longest that an agent may stay silent.")
    grace: Duration = Field(10, description="How long a finished agent may linger in silence.")
    budget_usd: float | None = Field(None, ge=0)


class Policy(Model):
    default_mode_by_agent_name: dict[str, Mode] = {}
    default_mode_by_agent_type: dict[str, Mode] = {}
    timeout_ms: int = Field(2000, ge=0)


class Settings(Model):
    default_agent: str | None = None
    agents: dict[str, AgentSettings] = {}
    roles: dict[Role, Annotated[list[str], Listed]] = {}
    checks: Commands = Field([], description="Must pass on every merged result.")
    validators: Annotated[list[ValidatorKind], Listed] = ["scrutiny", "user-testing"]
    triage: bool = Field(True, description="Let the planner sort a milestone's loose ends.")
    setup: Commands = Field([], description="Prepares a worktree, each time it is used.")
    copy_files: Annotated[list[Annotated[str, AfterValidator(_inside)]], Listed] = Field(
        [], alias="copy", description="Ignored files that a worktree needs. Never committed."
    )
    protect: Annotated[list[str], Listed] = Field(
        [".github/**"], description="A feature that changes these paths opens an item."
    )
    wrap: list[str] = Field([], description="Put before each agent and check: a sandbox.")
    jobs: int = Field(4, ge=1, le=1000)
    limits: Limits = Field(default_factory=Limits)
    policy: Policy = Field(default_factory=Policy)
    notify: Command | None = Field(None, description="Gets each event as JSON on stdin.")
