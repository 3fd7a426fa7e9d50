"""Rules about a table's copies."""

import posixpath
from collections.abc import Iterator

from comporta.model.copies import TableCopy
from comporta.model.errors import ComportaError, suggestion
from comporta.model.findings import Finding, error
from comporta.model.i18n import _
from comporta.model.messages import sentences
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Table


def copies(ref: Ref, table: Table, resources: ResourceSet) -> Iterator[Finding]:
    if not table.deliver:
        return
    taken = {_place(copy): id for id, other in resources.all(Table).items() if id != ref.id for copy in other.deliver}
    keys = resources.credential_ids()
    for index, copy in enumerate(table.deliver):
        where = ("deliver", index, "table" if copy.table else "path")
        if copy.credential and copy.credential not in keys:
            message = _("no credential has the key {key}.", key=copy.credential) + suggestion(copy.credential, keys)
            yield error(ref, ("deliver", index, "credential"), "bad-copy", message)
        elif flaw := _flaw(copy, resources.get(Credential, keys[copy.credential]).type if copy.credential else None):
            yield error(ref, where, "bad-copy", flaw)
        if other := taken.get(_place(copy)):
            message = _("table:{id} has a copy at {name} already. Choose another place.", id=other, name=copy.name)
            yield error(ref, where, "bad-copy", message)
        taken[_place(copy)] = ref.id


def _place(copy: TableCopy) -> tuple[object, ...]:
    return copy.credential, copy.agent_id, posixpath.normpath(copy.path or str(copy.table)).casefold()


def _flaw(copy: TableCopy, type: str | None) -> str | None:
    """Why a credential of this type cannot write the copy."""
    from comporta.sources.file_servers.targets import credential_type, file_kind
    from comporta.sources.registry import sources

    if copy.path is None:
        if (source := sources().get(str(type))) and source.open_copy:
            return None
        return _unfit(type, ", ".join(name for name, each in sources().items() if each.open_copy))
    try:
        file_kind(copy.path, copy.type)
        needed = credential_type(copy.path, type is not None)
    except ComportaError as flaw:
        return sentences(flaw.cause, flaw.advice)
    return None if needed == type else _unfit(type, needed)


def _unfit(type: str | None, able: str | None) -> str:
    cause = _("a credential of type {type} cannot hold a copy.", type=type)
    return f"{cause} {_('Use one of type {types}.', types=able)}"
