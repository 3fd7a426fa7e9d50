"""A body against its schema."""

from collections.abc import Iterator

from comporta.model.bodies import Where, editable
from comporta.model.errors import suggestion
from comporta.model.findings import Finding, error, warning
from comporta.model.i18n import _
from comporta.model.problems import problems, unknown_keys
from comporta.model.refs import Ref
from comporta.model.resources import SHAPES
from comporta.model.shape import Shape
from comporta.model.values import Body


def body(ref: Ref, content: Body, parsed: Shape | None) -> Iterator[Finding]:
    if parsed is not None:
        kept = editable(ref.kind, content)
        yield from (found for found in unknown(ref, parsed) if found.where[0] in kept)
        return
    for problem in problems(SHAPES[ref.kind], content)[1]:
        yield error(ref, problem.where, "schema", problem.message)


def unknown(ref: Ref, parsed: Shape, under: Where = ()) -> Iterator[Finding]:
    for where, known in unknown_keys(parsed, under):
        message = _("{key} is not a known key; it is kept, and has no effect.", key=where[-1])
        yield warning(ref, where, "unknown-key", message + suggestion(str(where[-1]), known))
