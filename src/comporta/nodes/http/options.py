"""The options of HTTPRequest."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, WithJsonSchema, model_validator

from comporta.formats.declared import TypeName
from comporta.model.i18n import _, later
from comporta.model.shape import Name as Filled
from comporta.model.shape import Shape, invalid
from comporta.model.variables import NAME
from comporta.nodes.hints import by_type, hint
from comporta.nodes.http.auth_options import AuthOptions
from comporta.nodes.http.fields import HEADER_NAME, Content, HeaderMap, Status, Verb
from comporta.nodes.option_types import EncodingName, lower_case
from comporta.nodes.tidy_options import TrimOption

_FIRST = {
    "page": ["Parameter", "Start"],
    "offset": ["Parameter", "Start"],
    "cursor": ["Parameter", "NextPath"],
    "next_link": ["NextPath"],
}
_FURTHER = ["Parameter", "In", "Start", "TotalPath", "PagesPath", "HasMorePath", "MaxPages"]


class PaginationOptions(Shape):
    model_config = ConfigDict(json_schema_extra=by_type(_FIRST, dict.fromkeys(_FIRST, _FURTHER)))

    Type: Annotated[Literal["page", "offset", "cursor", "next_link"], lower_case] = Field(
        description=later("How the next page is asked for."), examples=["offset"]
    )
    Parameter: Filled | None = Field(
        None,
        description=later(
            "What carries the page, offset or cursor; named as the Type unless given. In a JSON body it may be a "
            "path, such as param[0].pagina."
        ),
        examples=["skip"],
    )
    In: Annotated[Literal["query", "body", "header"], lower_case] = Field(
        "query", description=later("Where that parameter goes.")
    )
    Start: int | None = Field(
        None,
        ge=0,
        description=later("The number of the first page, which page needs; or the first offset, 0 unless given."),
        examples=[0],
    )
    NextPath: Filled | None = Field(
        None,
        description=later(
            "Where a reply holds the next cursor or link: a path, or header:NAME. Without it, next_link reads the "
            "Link header."
        ),
        examples=["meta.next"],
    )
    TotalPath: Filled | None = Field(
        None,
        description=later("Where a reply states the number of records in all pages. Fewer than that fail the run."),
        examples=["meta.total"],
    )
    PagesPath: Filled | None = Field(
        None, description=later("Where a reply states the number of pages."), examples=["meta.total_pages"]
    )
    HasMorePath: Filled | None = Field(
        None, description=later("Where a reply says whether more pages follow."), examples=["meta.has_more"]
    )
    MaxPages: int = Field(10_000, ge=1, description=later("More pages than this, for one loop value, fail the run."))

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.Type == "page" and self.Start is None:
            # Taking 1 for an API that counts from 0 would lose its first page unseen.
            raise invalid(_("of type page needs Start: the number that the API gives its first page, 1 or 0."))
        if self.Type == "cursor" and self.NextPath is None:
            raise invalid(_("of type {type} needs {names}.", type=self.Type, names="NextPath"))
        if self.Type in ("page", "offset") and self.NextPath:
            raise invalid(_("of type {type} does not take {names}.", type=self.Type, names="NextPath"))
        if self.In == "header" and not HEADER_NAME.fullmatch(self.parameter):
            raise invalid(_('cannot hold "{name}", which is not the name of a header.', name=self.parameter))
        return self

    @property
    def parameter(self) -> str:
        return self.Parameter or self.Type


def _name(text: str) -> str:
    if not NAME.fullmatch(text):
        raise invalid(_("must be a name of letters, digits and underscores."))
    return text


def _values(values: Any) -> Any:
    return values if isinstance(values, str | list) else [values]


class LoopOptions(Shape):
    Name: Annotated[str, AfterValidator(_name)] = Field(
        description=later("The name of the value of each turn in URL, Query, Headers, Body and Auth."),
        examples=["filial"],
    )
    Values: Annotated[Any, AfterValidator(_values), WithJsonSchema({"type": ["array", "string"]})] | None = Field(
        None,
        description=later("A list, text with commas between the values, or a variable that holds either."),
        examples=[[1, 2, 7]],
        json_schema_extra=hint(),
    )
    Column: Filled | None = Field(
        None,
        description=later("Instead of Values: a column of the node's input."),
        examples=["FILIAL_ID"],
        json_schema_extra=hint("columns", 0),
    )
    As: Filled | None = Field(
        None, description=later("A column to add, with the value that brought each row."), examples=["FILIAL"]
    )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.Values is None) == (self.Column is None):
            raise invalid(_("needs either Values or Column."))
        return self


class _Request(Shape):
    URL: Filled = Field(description=later("The address to read."), examples=["https://api.example.com/pedidos"])
    Method: Verb | None = Field(
        None, description=later("Unless given, GET; with a Body, POST."), examples=["GET"], json_schema_extra=hint()
    )
    Query: dict[str, Any] = Field(
        {},
        description=later("Parameters to add to the URL, such as a filter or the page size."),
        examples=[{"desde": "{StartDate}", "limit": 100}],
        json_schema_extra=hint(),
    )
    Headers: HeaderMap = Field(
        {},
        description=later(
            "Headers to send. A token typed here is stored as a secret when saved, and sent only to this node's hosts; "
            "editors can use it there but not read it."
        ),
        examples=[{"X-Empresa": "1"}],
    )
    Body: Content | None = Field(
        None,
        description=later("Text, or a map or list to send as JSON; as a form if the Content-Type header says so."),
        examples=[{"desde": "{StartDate}"}],
    )
    Auth: AuthOptions | None = Field(
        None,
        description=later("How to sign in."),
        examples=[{"Type": "bearer", "Token": "{API_TOKEN}"}],
        json_schema_extra=hint(),
    )
    Pagination: PaginationOptions | None = Field(
        None,
        description=later("How to read past the first page."),
        examples=[{"Type": "page", "Start": 1}],
        json_schema_extra=hint(),
    )
    DataPath: Filled | None = Field(
        None,
        description=later("Where a reply holds its rows: a dotted path, or JMESPath."),
        examples=["data.items"],
        json_schema_extra=hint(),
    )
    Types: dict[str, TypeName] = Field(
        {}, description=later("Types for columns, in place of those detected."), examples=[{"EMISSAO": "date"}]
    )
    Loop: LoopOptions | None = Field(
        None,
        description=later("Repeats the request for each of some values."),
        examples=[{"Name": "filial", "Values": [1, 2, 7]}],
    )
    EmptyStatus: list[Status] = Field(
        [], description=later("Statuses by which the API says that there are no rows."), examples=[[404]]
    )
    EmptyWhen: Filled | None = Field(
        None,
        description=later("A JMESPath condition by which a reply, of any status, says that there are no rows."),
        examples=["erro.codigo == 'SEM_REGISTROS'"],
    )
    Concurrency: int = Field(4, ge=1, le=64, description=later("How many loop values are read at a time."))
    RequestsPerMinute: float | None = Field(
        None, ge=0, description=later("Spaces the requests evenly, to stay within a quota."), examples=[120]
    )
    Timeout: float = Field(
        120, ge=0, le=2_000_000, description=later("Seconds that a request may take, to its last byte; 0 is no limit.")
    )
    Retries: int = Field(5, ge=0, le=100, description=later("Further tries of a request after a passing failure."))
    Encoding: EncodingName | None = Field(
        None, description=later("The encoding of the replies, in place of the one detected."), examples=["cp1252"]
    )
    CAFile: Filled | None = Field(
        None, description=later("A PEM file with a private certificate authority to trust."), examples=["ca.pem"]
    )

    @model_validator(mode="after")
    def _has_a_body_to_page(self) -> Self:
        if self.Pagination and self.Pagination.In == "body" and self.Body is None:
            raise invalid(_("needs a Body, since Pagination has In: body."))
        return self


class HTTPOptions(TrimOption, _Request):
    pass
