"""The Join node: adds columns of its second input to the rows of its first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, model_validator

from comporta.columnar.stream import Stream, find_column, quote_name, require_column
from comporta.model.errors import DataError
from comporta.model.i18n import _, later, number
from comporta.model.shape import Name, Shape, invalid
from comporta.nodes.hints import hint
from comporta.nodes.kind import Input, NodeContext, NodeKind
from comporta.nodes.option_types import upper_case

if TYPE_CHECKING:
    import pyarrow as pa

    from comporta.columnar.duck import Duck


class JoinOptions(Shape):
    ChavesPrimario: list[Name] = Field(
        min_length=1,
        description=later("The key columns of the first input."),
        examples=[["PEDIDO_ID"]],
        json_schema_extra=hint("columns", 0),
    )
    ChavesSecundario: list[Name] = Field(
        min_length=1,
        description=later("Those of the second input, in the same order."),
        examples=[["PEDIDO_ID"]],
        json_schema_extra=hint("columns", 1),
    )
    ColunasATrazer: list[Name] = Field(
        description=later("The columns to bring from the second input. All of the first's pass."),
        examples=[["CLIENTE_ID"]],
        json_schema_extra=hint("columns", 1),
    )
    TipoJoin: Annotated[Literal["LEFT", "INNER", "RIGHT", "FULL"], upper_case] = Field(
        "LEFT", description=later("Which rows without a match are kept."), json_schema_extra=hint()
    )

    @model_validator(mode="after")
    def _keys_pair_up(self) -> JoinOptions:
        if len(self.ChavesPrimario) != len(self.ChavesSecundario):
            raise invalid(_("needs as many columns in ChavesPrimario as in ChavesSecundario."))
        return self


@contextmanager
def run(options: JoinOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    from comporta.columnar.union import numbered

    primary = inputs[0].open()
    names = primary.schema.names
    left_keys = [require_column(name, names, "ChavesPrimario") for name in options.ChavesPrimario]
    left = numbered(primary, names, context.runtime)

    secondary = inputs[1].open()
    right_keys = [require_column(name, secondary.schema.names, "ChavesSecundario") for name in options.ChavesSecundario]
    brought = [require_column(name, secondary.schema.names, "ColunasATrazer") for name in options.ColunasATrazer]
    _refuse_clashes(names, brought)
    pairs = list(zip(left_keys, right_keys, strict=True))
    types = [_key_type(primary.schema.field(one), secondary.schema.field(other)) for one, other in pairs]
    right_names = list(dict.fromkeys([*right_keys, *brought]))
    right = numbered(secondary, right_names, context.runtime)

    p = {name: f"p.c{place}" for place, name in enumerate(names)}
    s = {name: f"s.c{place}" for place, name in enumerate(right_names)}
    sides = [(p[one] + type, s[other] + type) for (one, other), type in zip(pairs, types, strict=True)]
    on = " AND ".join(f"{one} = {other}" for one, other in sides)
    selected = p | {name: s[name] for name in brought}
    if options.TipoJoin in ("RIGHT", "FULL"):
        # A row that only the second input has keeps its key.
        selected |= {name: f"coalesce({one}, {other})" for name, (one, other) in zip(left_keys, sides, strict=True)}
    columns = ", ".join(f"{expression} AS {quote_name(name)}" for name, expression in selected.items())

    with context.runtime.duckdb() as duck:
        duck.execute(f"CREATE VIEW p AS FROM {left.sql}; CREATE VIEW s AS FROM {right.sql}")
        if options.TipoJoin == "LEFT":
            _warn_of_fanout(duck, on, {name: s[name] for name in right_keys}, inputs[1].id, context)
        texts = [str(primary.schema.field(name).type) == "string" for name in left_keys]
        _warn_of_padding(duck, sides, texts, options.TipoJoin in ("RIGHT", "FULL"), context)
        # The order of arrival decides which duplicate wins, so it must not depend on threads.
        yield duck.stream(f"SELECT {columns} FROM p {options.TipoJoin} JOIN s ON {on} ORDER BY p.n, s.n", context.limit)


def _refuse_clashes(names: list[str], brought: list[str]) -> None:
    for place, name in enumerate(brought):
        if find_column(name, [*names, *brought[:place]]):
            raise DataError(
                _("ColunasATrazer brings {name}, which the rows have already.", name=name),
                _("Take it off the list, or give it another name in its query."),
            )


def _key_type(one: pa.Field, other: pa.Field) -> str:
    """A cast that holds both keys, where DuckDB's own choice could round one."""
    import pyarrow as pa

    from comporta.columnar.types import common_type, type_name

    common = common_type(one.type, other.type)
    if common is None:
        raise DataError(
            _(
                "the key {one} is {one_type} and the key {other} is {other_type}, which cannot be compared exactly.",
                one=one.name,
                one_type=type_name(one.type),
                other=other.name,
                other_type=type_name(other.type),
            ),
            _("Cast one of them in its query."),
        )
    return f"::{type_name(common)}" if pa.types.is_decimal(common) else "::double" if common == pa.float64() else ""


def _warn_of_fanout(duck: Duck, on: str, keys: dict[str, str], secondary: str, context: NodeContext) -> None:
    from comporta.columnar.json_rows import describe_row

    listed = ", ".join(keys.values())
    duck.execute(f"CREATE TABLE repeated AS SELECT {listed}, count(*) AS copies FROM s GROUP BY ALL HAVING copies > 1")
    [(extra,)] = duck.rows(f"SELECT sum(copies - 1)::bigint FROM p JOIN repeated s ON {on}")
    if extra:
        [example] = duck.rows(f"SELECT {listed} FROM repeated s SEMI JOIN p ON {on} ORDER BY ALL LIMIT 1")
        context.warn(
            "join-fanout",
            _(
                "rows added by the join: {count}, because {secondary} repeats keys, such as {example}. "
                "Sums over the first input will be too high. Make the key unique, or swap the inputs.",
                count=number(extra),
                secondary=secondary,
                example=describe_row(dict(zip(keys, example, strict=True)), context.zone),
            ),
        )


def _warn_of_padding(
    duck: Duck, sides: list[tuple[str, str]], texts: list[bool], keeps_second: bool, context: NodeContext
) -> None:
    """Warns of keys that differ only in trailing spaces, which match in a database's CHAR columns."""
    keys = [key for pair, text in zip(sides, texts, strict=True) for key in pair if text]
    if not any(duck.rows(f"SELECT 1 FROM {key[0]} WHERE ends_with({key}, ' ') LIMIT 1") for key in keys):
        return
    exact = " AND ".join(f"{one} = {other}" for one, other in sides)
    trimmed = " AND ".join(
        f"rtrim({one}) = rtrim({other})" if text else f"{one} = {other}"
        for (one, other), text in zip(sides, texts, strict=True)
    )
    for own, other in ("ps", "sp") if keeps_second else ("ps",):
        unmatched = f"(SELECT {own}.* FROM {own} ANTI JOIN {other} ON {exact}) {own}"
        found = f"FROM {unmatched} SEMI JOIN {other} ON {trimmed}"
        shown = ", ".join(key for key in keys if key.startswith(own))
        for count, *example in duck.rows(f"SELECT count(*) OVER (), {shown} {found} ORDER BY ALL LIMIT 1"):
            message = _(
                "rows that found no match only because of spaces at the end of a key: {count}, such as {example}. "
                "Trim both keys in their queries.",
                count=number(count),
                example=", ".join(map(repr, example)),
            )
            context.warn("join-padding", message)
            return


KIND = NodeKind(
    "Join",
    later("Adds columns of its second input to the rows of its first."),
    JoinOptions,
    run,
    min_inputs=2,
    max_inputs=2,
)
