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
    shape, kept = SHAPES[ref.kind], editable(ref.kind, content)
    for problem in problems(shape, content)[1] if parsed is None else ():
        yield error(ref, problem.where, "schema", problem.message)
    yield from (found for found in unknown(ref, parsed or keys_only(shape, content)) if found.where[0] in kept)


def keys_only(shape: type[Shape], data: Body) -> Shape:
    """Stands in for data that does not fit, so that its unknown keys are told: one is often a missing one, misspelt."""
    fields: Body = dict.fromkeys([*shape.known_keys(), *data])
    return shape.model_construct(**fields)


def unknown(ref: Ref, parsed: Shape, under: Where = ()) -> Iterator[Finding]:
    for where, known in unknown_keys(parsed, under):
        message = _("{key} is not a known key; it is kept, and has no effect.", key=where[-1])
        yield warning(ref, where, "unknown-key", message + suggestion(str(where[-1]), known))
