"""Whether a flow's load settings go together, and with its tables."""

from collections.abc import Iterator

from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.loads import pair_refusal, table_refusal
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential, Table
from comporta.model.sql_tokens import Dialect, first_write
from comporta.sources.registry import sources


def _tables(flow: Flow, resources: ResourceSet) -> list[Table]:
    return [table for id in flow.table_ids if (table := resources.find(Table, id))]


def load_column(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    if flow.load_type != "Total" and not flow.load_type_column:
        message = _("load_type {type} needs load_type_column. Name the column that it goes by.", type=flow.load_type)
        yield error(ref, ("load_type_column",), "schema", message)


def load_pair(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if flow.write_mode and (reason := pair_refusal(flow.load_type, flow.write_mode)):
        yield error(ref, ("write_mode",), "load-pair", reason)
        return
    for table in _tables(flow, resources):
        mode = flow.mode(unique=table.unique)
        if reason := table_refusal(mode, table.nome, unique=table.unique, datalake=table.table_type == "datalake"):
            yield error(ref, ("write_mode" if flow.write_mode else "load_type",), "load-pair", reason)


def key_sweep(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if flow.key_sweep is None:
        return
    if flow.load_type != "Incremental" or any(
        not table.key or table.table_type != "table" for table in _tables(flow, resources)
    ):
        message = _("key_sweep needs an Incremental flow whose table has a unique key. Remove it, or change those.")
        yield error(ref, ("key_sweep",), "sweep-not-allowed", message)
    credential = resources.find(Credential, flow.key_sweep.credential_id)
    if credential is None:
        message = _("there is no credential:{id}. Correct credentialId.", id=flow.key_sweep.credential_id)
        yield warning(ref, ("key_sweep", "credentialId"), "incomplete", message)
    source = sources().get(credential.type) if credential else None
    if (word := first_write(flow.key_sweep.sql, source.dialect if source else Dialect())) is not None:
        message = _("the key query must be one SELECT that only reads; it has '{word}'.", word=word)
        yield error(ref, ("key_sweep", "sql"), "sweep-not-read-only", message)
