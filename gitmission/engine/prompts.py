"""Fill in the prompt templates. A project's own, in `.gitmission/prompts/`, come first."""

import threading
from pathlib import Path
from typing import Any

import jinja2

from gitmission.errors import BadInput
from gitmission.local import places
from gitmission.model.text import clip, one_line

OVERRIDES = ".gitmission/prompts"


class Prompts:
    def __init__(self, checkout: Path) -> None:
        shipped = jinja2.FileSystemLoader(places.shipped("templates") / "prompts")
        own = jinja2.FileSystemLoader(checkout / OVERRIDES, encoding="utf-8-sig")
        self._jinja = jinja2.Environment(
            loader=jinja2.ChoiceLoader([own, shipped, jinja2.PrefixLoader({"default": shipped})]),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._jinja.filters |= {"clip": clip, "line": one_line}
        self._lock = threading.Lock()  # or agents that start together each compile the templates

    def render(self, name: str, **values: Any) -> str:
        try:
            with self._lock:
                return self._jinja.get_template(f"{name}.md").render(values)
        except (jinja2.TemplateError, UnicodeDecodeError) as error:
            line = f":{error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise BadInput(
                f"{OVERRIDES}/{name}.md{line}: {error}",
                "Correct the template or remove it, then run the command again.",
            ) from None
