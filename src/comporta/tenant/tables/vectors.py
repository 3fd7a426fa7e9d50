"""Keeps deletion vectors out of a folder in which Polars would miss them, and give dead rows with no error.

It finds a file's vector by comparing two paths, and only one has the table's folder escaped as in a URL.
Nothing in the table's log changes either. A prefix on S3 never needs escaping.
"""

import re
from collections.abc import Iterable, Iterator

from comporta.model.findings import Finding, error, warning
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.tenant.state import TenantState

_ESCAPED = re.compile(r"[^A-Za-z0-9._~/:+&=(),;'!@$\[\]-]")


def obstacle(tenant: TenantState) -> str | None:
    """Why the tenant's tables can have no vectors, if so."""
    # Delta Lake follows links.
    if tenant.catalog.about.warehouse or not (found := _ESCAPED.search(tenant.warehouse_folder.resolve().as_posix())):
        return None
    return _(
        "Deletion vectors cannot be used here: the path of the warehouse's folder has '{character}', and there Polars "
        "would give deleted rows with no error. They need a path with no space, accent or such a sign.",
        character=found[0],
    )


def uses_vectors(tenant: TenantState, resources: ResourceSet, id: int) -> bool:
    """A site may have been moved or restored to such a folder with the option on. It then counts as off."""
    return resources.has_vectors(id) and not obstacle(tenant)


def misplaced_vectors(
    tenant: TenantState, before: ResourceSet, after: ResourceSet, refs: Iterable[Ref]
) -> Iterator[Finding]:
    """Turning them on is an error. A table that has the option already may still be edited."""
    for ref in refs:
        if ref.kind == "table" and after.has_vectors(ref.id) and (reason := obstacle(tenant)):
            finding = warning if before.has_vectors(ref.id) else error
            yield finding(ref, ("deletion_vectors",), "vectors-path", reason)
