"""The options of ExtractFile that only some formats take."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from comporta.columnar.stream import find_column
from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape, invalid, not_boolean
from comporta.nodes.hints import hint
from comporta.nodes.option_types import EncodingName, Text, lower_case

FormatName = Literal["xlsx", "parquet", "json", "xml", "fixed", "sped"]
_SPAN = re.compile(r"\s*([0-9]{1,5})\s*(?:-\s*([0-9]{1,5})\s*)?")
_FIELD = re.compile(r"\s*(?:([0-9A-Z][0-9]{3})\s*/\s*)?([0-9]{1,3})\s*", re.IGNORECASE)


def _record(text: str) -> str:
    """YAML reads 0150 as the number 150."""
    if not re.fullmatch("[0-9A-Z][0-9]{3}", text := text.strip().upper().zfill(4)):
        raise invalid(_("must be the type of a SPED record, such as C170 or 0000."))
    return text


def span_of(text: str) -> slice | None:
    """Of positions such as 63-70, which count from 1 and take in both ends."""
    found = _SPAN.fullmatch(text)
    first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
    return slice(first - 1, last) if 0 < first <= last else None


def field_of(text: str, record: str) -> tuple[str, int] | None:
    """Of a SPED field such as C100/8, or 8 for one of `record`."""
    found = _FIELD.fullmatch(text)
    return ((found[1] or record).upper(), int(found[2])) if found and int(found[2]) else None


_Record = Annotated[Text, AfterValidator(_record)]


class FormatOptions(Shape):
    Format: Annotated[FormatName, lower_case] | None = Field(
        None,
        description=later("The files' format, where their names do not tell. xlsx is for any spreadsheet."),
        examples=["xml"],
        json_schema_extra=hint(),
    )
    Encoding: EncodingName | None = Field(
        None, description=later("The file's encoding. Detected unless given."), examples=["cp1252"]
    )
    Skip: list[Name] = Field(
        [],
        description=later("XML elements to leave out. A file whose root is one of them is left out whole."),
        examples=[["procEventoNFe"]],
    )
    Columns: dict[str, Text] = Field(
        {},
        description=later(
            "Each column's place: its positions in a fixed-width line, as in 63-70, or its SPED field, as in C100/8."
        ),
        examples=[{"TIPO": "1", "VALOR": "153-165"}],
    )
    ImpliedDecimals: dict[str, Annotated[int, Field(ge=0, le=30), BeforeValidator(not_boolean)]] = Field(
        {},
        description=later("For columns of a fixed-width file, how many of the last digits are the fraction."),
        examples=[{"VALOR": 2}],
    )
    Match: dict[str, Text] = Field(
        {},
        description=later("Takes the fixed-width lines whose columns have these values. Commas part alternatives."),
        examples=[{"TIPO": "1"}],
    )
    LineLength: Annotated[int, Field(ge=1), BeforeValidator(not_boolean)] | None = Field(
        None,
        description=later("The length of a fixed-width line, where some have lost the blanks at their end."),
        examples=[400],
    )
    Record: _Record | None = Field(
        None, description=later("The type of SPED record that gives the rows."), examples=["C170"]
    )
    Parents: list[_Record] = Field(
        [], description=later("SPED records above it, whose fields each row gets too."), examples=[["C100", "0000"]]
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = {"fixed": "Columns", "sped": "Record"}.get(self.Format or "")
        if needed and not getattr(self, needed):
            raise invalid(_("needs {option} for Format {format}.", format=self.Format, option=needed))
        if len({name.upper() for name in self.Columns}) < len(self.Columns):
            raise invalid(_("has a name twice in Columns, whatever its letter case."))
        for name, place in self.Columns.items():
            if self.Format == "fixed" and not span_of(place):
                raise invalid(_("needs positions from 1 for {name} in Columns, such as 63-70, or 8.", name=name))
            if self.Format == "sped" and not field_of(place, ""):
                raise invalid(_("needs a field's number for {name} in Columns, such as 3, or C100/8.", name=name))
        fields = [field_of(place, self.Record or "") for place in self.Columns.values() if self.Format == "sped"]
        if len(set(fields)) < len(fields):
            raise invalid(_("gives one field two names in Columns."))
        for option in ("ImpliedDecimals", "Match") if self.Format == "fixed" else ():
            for name in getattr(self, option):
                if not find_column(name, self.Columns):
                    raise invalid(_("has {name} in {option}, and not in Columns.", option=option, name=name))
        return self
