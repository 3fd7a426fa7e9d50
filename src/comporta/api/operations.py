"""The table of operations: what a row holds, and how a method becomes one.

The rows are the methods of `Tenant` and of its areas. From each, `tenant/embedded.py` calls the function,
`client/tenant.py` sends the request, and `server/routes/operations.py` makes the route and checks the role.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from inspect import Signature, signature
from typing import Any, Literal, TypeVar, cast

Role = Literal["viewer", "editor", "admin"]
"""Each may do all that those before it may."""
_Method = TypeVar("_Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    """One row. `operation` says what its fields mean."""

    stub: Callable[..., Any]
    tag: str
    name: str
    method: str
    path: str
    role: Role
    function: str
    long: bool = False
    body: str | None = None
    reply: str | None = None
    only_looks: bool = False

    @cached_property
    def signature(self) -> Signature:
        """The method's signature, less `self`."""
        whole = signature(self.stub)
        return whole.replace(parameters=list(whole.parameters.values())[1:])


@dataclass(frozen=True)
class Area:
    """A group of rows, such as `tenant.desks`, which its tenant carries out."""

    perform: Callable[[Operation, dict[str, Any]], Any]


def operation(name: str, route: str, role: Role, function: str, **options: Any) -> Callable[[_Method], _Method]:
    """Makes an empty method a row. Its docstring describes the route in the OpenAPI document.

    name: the OpenAPI tag, a dot, and the operation's id there and in the audit log.
    route: the HTTP method, and the path below the tenant's.
    role: the least role that a server lets in.
    function: `module:name` under `comporta.tenant`. It takes the tenant's state, then the method's arguments in order.
    long: it may wait or take long, so a server gives it a thread, reports its progress and lets it be cancelled.
    body: a class of `api/wire.py`, whose fields carry the arguments of the same names.
    reply: a class of `api/wire.py`, whose one field carries the result.
    only_looks: it is a POST that changes nothing, so it is not audited.

    An argument named `asked` is the request's body, `ref` is the path's `{kind}/{id}`, and `watch` is not sent.
    The others go in the path if it names them, and otherwise in the query. A body or a result that has
    `audit_subjects()` adds those to the request's audit entry. For a long call that gives `Rows`, a server holds the
    body's `limit` to what one reply takes.
    """

    def decorate(stub: _Method) -> _Method:
        (tag, id), (method, path) = name.split("."), route.split()
        row = Operation(stub, tag, id, method, path, role, function, **options)

        @wraps(stub)
        def call(self: Area, /, *positional: Any, **named: Any) -> Any:
            bound = row.signature.bind(*positional, **named)
            bound.apply_defaults()
            return self.perform(row, bound.arguments)

        vars(call)["operation"] = row
        return cast(_Method, call)

    return decorate
