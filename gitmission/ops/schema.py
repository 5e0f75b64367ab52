"""`schema`: JSON Schemas from the models, for editors to check and complete from."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from gitmission.model.base import Listed
from gitmission.model.handoff import Handoff
from gitmission.model.plan import Plan
from gitmission.model.settings import Settings

MODELS: dict[str, type[BaseModel]] = {"plan": Plan, "settings": Settings, "handoff": Handoff}


class _AsWeRead(GenerateJsonSchema):
    """Allows what the reader allows, so that an editor marks no file that works."""

    def function_before_schema(
        self, schema: core_schema.BeforeValidatorFunctionSchema
    ) -> JsonSchemaValue:
        found = super().function_before_schema(schema)
        if schema["function"]["function"] is Listed.func and "items" in found:
            return {"anyOf": [found, found["items"]]}
        return found

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """An id such as 1.10, or the command `true`, is text to us."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema(kind: str = "plan") -> dict[str, Any]:
    found = MODELS[kind].model_json_schema(schema_generator=_AsWeRead)
    return {"$schema": _AsWeRead.schema_dialect, **found, "title": f"git mission {kind}"}
