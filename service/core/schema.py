"""Request schemas, made from the declarations of their variables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler, create_model
from pydantic_core import CoreSchema, core_schema

from service.core.limits import MAX_TEXT_LENGTH
from service.core.variable import Variable


class Schema(BaseModel):
    """A request: exact types, finite numbers and no unknown fields."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


# A name or a category. Callers' identifiers are often numbers, which are taken as their text.
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH, strict=False, coerce_numbers_to_str=True)]

# Fields of many requests, each as a list with a cell for every request.
Columns = dict[str, list[Any]]


def columns_of(requests: Sequence[Schema]) -> Columns:
    """A column for each field that any of the requests gives."""
    given = set().union(*[request.model_fields_set for request in requests])
    fields = list(map(vars, requests))
    return {name: [row[name] for row in fields] for name in given}


@dataclass(frozen=True)
class Within:
    """Annotates a float with a variable's range: `Annotated[float, Within(AGE)]`."""

    variable: Variable

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        in_range = core_schema.custom_error_schema(
            core_schema.float_schema(ge=self.variable.low, le=self.variable.high),
            custom_error_type="out_of_range",
            custom_error_message=self.variable.advice,
        )
        return core_schema.chain_schema([handler(source), in_range])

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        variable = self.variable
        limits = {"minimum": variable.low, "maximum": variable.high}
        return {"type": "number", **limits, "description": variable.description}


def schema_of(name: str, variables: Iterable[Variable]) -> Any:
    """A schema with a field for each variable. An optional one may be left out or null."""
    fields: dict[str, Any] = {}
    for variable in variables:
        kind: Any = Annotated[float, Within(variable)]
        if variable.is_text:
            kind = Annotated[Text, Field(description=variable.label)]
        fields[variable.name] = (kind, ...) if variable.required else (kind | None, None)
    return create_model(name, __base__=Schema, **fields)
