"""Whether a key query may run, and whether it stands for the whole source."""

from collections.abc import Iterator

from comporta.lint.loads import tables_of
from comporta.lint.texts import node_texts, sweep_text
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.sql.operands import Row, Span
from comporta.model.sql.tokens import Dialect, first_write

_ENDS_WHERE = frozenset(
    {"GROUP", "ORDER", "HAVING", "LIMIT", "OFFSET", "FETCH", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ROWS", ";"}
)
_ALWAYS_TRUE = ("1 = 1", "true")


def allowed(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if flow.key_sweep is None or (text := sweep_text(ref, flow, resources)) is None:
        return
    if flow.load_type != "Incremental" or any(
        not table.key or table.table_type != "table" for table in tables_of(flow, resources)
    ):
        message = _("key_sweep needs an Incremental flow whose table has a unique key. Remove it, or change those.")
        yield error(ref, ("key_sweep",), "sweep-not-allowed", message)
    if Ref("credential", flow.key_sweep.credential_id) not in resources.bodies:
        message = _("there is no credential:{id}. Correct credentialId.", id=flow.key_sweep.credential_id)
        yield warning(ref, ("key_sweep", "credentialId"), "incomplete", message)
    if (word := first_write(text.content, text.dialect or Dialect())) is not None:
        message = _("the key query must be one SELECT that only reads; it has '{word}'.", word=word)
        yield error(ref, text.where, "sweep-not-read-only", message)


def filtered(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if (text := sweep_text(ref, flow, resources)) is None:
        return
    row = text.row
    queries = [each.row for each in node_texts(ref, flow) if each.dialect]
    flows = {_words(query, span) for query in queries for span in _conditions(query, ("WHERE", "ON"))}
    narrowing = [span for span in _conditions(row, ("WHERE",)) if _words(row, span) not in (*flows, *_ALWAYS_TRUE)]
    for span in [*narrowing, *_limits(row)]:
        message = _(
            "the key query is narrowed by '{text}'. Every row that it leaves out would be deleted; "
            "make it give all the keys that a Total run would.",
            text=" ".join(row.text(span).split()),
        )
        yield text.warning(row.tokens[span[0]].start, "sweep-filtered", message)


def united(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for node in flow.nodes.processors if flow.key_sweep else ():
        keys = {str(key) for each in flow.nodes.upstream([node]) if (key := each.options.get("Credential"))}
        if node.kind == "Union" and len(keys) > 1:
            message = _(
                "{id} unites the rows of {keys}, and the key query reads one database. "
                "The others' rows would be deleted.",
                id=node.id,
                keys=", ".join(sorted(keys)),
            )
            yield warning(ref, ("key_sweep",), "sweep-filtered", message)


def _conditions(row: Row, clauses: tuple[str, ...]) -> Iterator[Span]:
    """The parts, joined by AND, of each such clause. An outer join's conditions hold no row back."""
    for start in (index for index in range(len(row.tokens)) if row.key(index) in clauses):
        join = row.walk(start - 1, -1, frozenset({"JOIN"}))
        if row.key(start) == "ON" and row.key(join - 1) in ("LEFT", "RIGHT", "FULL", "OUTER"):
            continue
        end = row.walk(start + 1, 1, _ENDS_WHERE | {"WHERE", "JOIN", "LEFT", "INNER"})
        yield from _split(row, (start + 1, end - 1))


def _split(row: Row, span: Span) -> Iterator[Span]:
    first, last = span
    position = first
    while position <= last:
        position = min(row.walk(position, 1, frozenset({"AND"})), last + 1)
        if position > last or row.between_of(position) is None:
            if row.key(first) == "(" and row.walk(first + 1, 1, frozenset()) == position - 1:
                yield from _split(row, (first + 1, position - 2))
            elif first < position:
                yield first, position - 1
            first = position + 1
        position += 1


def _words(row: Row, span: Span) -> str:
    """A condition without its tables' names, its layout, its letter case or the order around its =."""
    kept = (index for index in range(span[0], span[1] + 1) if "." not in (row.key(index), row.key(index + 1)))
    tokens = (row.tokens[index] for index in kept)
    words = (token.bare if token.kind in ("word", "name") else token.text for token in tokens)
    return " = ".join(sorted(" ".join(words).replace(" != ", " <> ").split(" = ")))


def _limits(row: Row) -> Iterator[Span]:
    for index in range(len(row.tokens) - 1):
        key, following = row.key(index), row.tokens[index + 1]
        counted = following.kind in ("number", "variable") or following.key == "("
        opens_select = row.key(index - 1) in ("SELECT", "DISTINCT")
        if (
            (key in ("TOP", "FIRST") and opens_select and counted)
            or (key in ("LIMIT", "ROWS") and counted)
            or (key == "FETCH" and following.key in ("FIRST", "NEXT"))
        ):
            yield index, index + 1
