"""Imported by the process that children are forked from, which spares each job a second of imports.

Nothing here may open a connection or run a query: the threads of DuckDB and Arrow would not survive the fork. Importing
starts only those of OpenBLAS and jemalloc, which see to a fork themselves.
"""

import gc
from importlib import import_module

from pydantic import BaseModel

from comporta.columnar.startup import spare_pandas
from comporta.model.sql.tokens import DUCKDB, tokens
from comporta.nodes.registry import node_kinds
from comporta.sandbox.kernel import is_complete
from comporta.sandbox.system import system_paths
from comporta.sources.postgresql.source import POSTGRESQL

_MODULES = (
    "comporta.agent.child",
    "comporta.agent.host",
    "comporta.engine.copies",
    "comporta.engine.jobs",
    "comporta.sources.postgresql.connection",
    "comporta.columnar.duck",
    "encodings.idna",
    "httpcore",
    "multiprocessing.popen_forkserver",
    "psycopg",
)


def _build(model: type[BaseModel]) -> None:
    if model.__module__.startswith("comporta."):
        model.model_rebuild(raise_errors=False)
    for inner in model.__subclasses__():
        _build(inner)


for _module in _MODULES:
    import_module(_module)
spare_pandas()
is_complete()
system_paths([])
list(node_kinds().values())
for _dialect in (DUCKDB, POSTGRESQL):
    tokens("", _dialect)
_build(BaseModel)
# A child's full collection would otherwise copy every page, in 80 ms instead of 1.
gc.freeze()
