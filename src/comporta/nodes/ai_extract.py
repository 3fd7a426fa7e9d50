"""The AIExtract node: adds columns that a language model reads out of each row."""

import re
from typing import Any, Self

from pydantic import Field, model_validator

from comporta.formats.declared import Declared, TypeName, declared_types
from comporta.model.i18n import _, later
from comporta.model.shape import Name as Filled
from comporta.model.shape import Shape, invalid
from comporta.nodes.hints import hint
from comporta.nodes.kind import NodeKind
from comporta.nodes.option_types import Text
from comporta.sources.plugins import deferred


class FieldOptions(Shape):
    Name: Filled = Field(description=later("The new column, which is upper-cased."), examples=["SENTIMENTO"])
    Type: TypeName = Field(
        "text",
        description=later("text, integer, decimal, decimal(12,2), double, boolean, date or timestamp."),
        json_schema_extra=hint(),
    )
    Values: list[Text] = Field(
        [],
        description=later("For text and integer: the only values allowed."),
        examples=[["positivo", "negativo"]],
        json_schema_extra=hint(),
    )
    Description: str | None = Field(
        None, description=later("What the model should put there."), examples=["O tom do comentário"]
    )
    Required: bool = Field(False, description=later("The model may not answer null."))

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        kind = self.declared.kind
        if self.declared.format:
            raise invalid(_("takes no format in its Type: the model answers in ISO 8601."))
        whole = kind == "integer" and all(re.fullmatch("-?[0-9]{1,18}", value) for value in self.Values)
        if self.Values and not (kind == "text" or whole):
            raise invalid(_("takes Values only as text, or as whole numbers for an integer."))
        return self

    @property
    def declared(self) -> Declared:
        return declared_types({self.Name: self.Type})[self.Name]


class AIOptions(Shape):
    Credential: Filled = Field(
        description=later("The key of a credential of type llm."),
        examples=["modelo"],
        json_schema_extra=hint("credential"),
    )
    Prompt: Filled = Field(
        description=later("The instructions. The row is sent apart from them."),
        examples=["Classifique o comentário do cliente."],
        json_schema_extra=hint("lines"),
    )
    Columns: list[Filled] = Field(
        min_length=1,
        description=later("The columns that the model reads; no other is sent."),
        examples=[["COMENTARIO"]],
        json_schema_extra=hint("columns", 0),
    )
    Fields: list[FieldOptions] = Field(
        min_length=1,
        description=later("The columns that it fills."),
        examples=[[{"Name": "SENTIMENTO", "Values": ["positivo", "neutro", "negativo"]}]],
    )
    Parameters: dict[str, Any] = Field(
        {}, description=later("Further fields of each request, as the API names them."), examples=[{"temperature": 0}]
    )
    MaxCalls: int = Field(1000, ge=0, description=later("A run that needs more calls than this fails."))
    Concurrency: int = Field(4, ge=1, le=64, description=later("How many rows are asked about at a time."))
    RequestsPerMinute: float | None = Field(
        None, ge=0, description=later("Spaces the requests evenly, to stay within a quota."), examples=[120]
    )
    Timeout: float = Field(
        300, ge=0, le=2_000_000, description=later("Seconds that a request may take, to its last byte; 0 is no limit.")
    )
    Retries: int = Field(5, ge=0, le=100, description=later("Further tries of a request after a passing failure."))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len({field.Name.upper() for field in self.Fields}) < len(self.Fields):
            raise invalid(_("has two Fields of one name."))
        if taken := sorted(self.Parameters.keys() & {"messages", "model", "stream"}):
            raise invalid(_("cannot have {name} in Parameters. Remove it.", name=taken[0]))
        return self


KIND = NodeKind(
    "AIExtract",
    later("Adds columns that a language model reads out of each row."),
    AIOptions,
    deferred("comporta.nodes.ai.extraction:extract"),
    min_inputs=1,
    max_inputs=1,
    source="llm",
    costly=True,
)
