"""Hashes of what decided a load's rows. When one changes, the stored rows may no longer be those of the flow."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from comporta.api.host import Login
from comporta.model.bodies import SECRET_CONFIG
from comporta.model.flow import Flow, Node
from comporta.model.shape import Shape
from comporta.model.values import digest
from comporta.sources.odbc.strings import fields_of

_NOT_A_PLACE = re.compile(
    r"ssl|tls|timeout|encrypt|trust|cert|wallet|pwd|password|token|secret|^(host_key|access_key_id)$", re.IGNORECASE
)


def address_of(login: Login, config: Shape) -> str:
    """Which database it is, blind to the credential's key, its secrets and how the connection is protected."""
    settings: dict[str, Any] = {}
    for name, value in config.model_dump(mode="json", by_alias=True, exclude_defaults=True).items():
        if name not in SECRET_CONFIG:
            settings |= (fields_of(value) if isinstance(value, str) else None) or {name: value}
    return digest([login.type, {name: value for name, value in settings.items() if not _NOT_A_PLACE.search(name)}])[:12]


def definition(
    flow: Flow,
    sinks: list[Node],
    keys: list[list[str]],
    nodes: Mapping[str, str],
    addresses: Iterable[str],
    columns: Iterable[pa.Schema],
) -> dict[str, str]:
    """`nodes` has the hash of each node alone. Their names and their order in the file do not count.

    `addresses` are in the order of reading, so that two extractors that swap theirs make a change.
    """
    hashes: dict[str, str] = {}

    def with_inputs(node: Node) -> str:
        if node.id not in hashes:
            hashes[node.id] = digest([nodes.get(node.id), [with_inputs(each) for each in flow.nodes.inputs(node)]])
        return hashes[node.id]

    ends = [with_inputs(sink) for sink in sinks]
    column = (flow.load_type_column or "").casefold()
    return {
        "query": digest([sorted(ends), sorted(nodes.values()), flow.load_type, column]),
        "key": digest(sorted(sorted(map(str.upper, key)) for key in keys)),
        "address": " ".join(addresses),
        "columns": digest(sorted(sorted(map(_column, schema)) for schema in columns)),
    }


def _column(field: pa.Field) -> str:
    """Without its size, which for some decimals follows the rows."""
    return f"{field.name.casefold()} {re.sub(r'[^a-z]', '', str(field.type))}"
