"""Imported by the process that killed runs are forked from: loading all this would be most of each one's time."""

import pkgutil
from importlib import import_module

import comporta

_NOT_IN_A_RUN = tuple(f"comporta.{name}" for name in ("__main__", "server", "testing", "executors", "sources", "demo"))

for name in ("psycopg", "sqlglot", "pandas", "sqlalchemy.dialects.sqlite", "comporta.sources.postgresql"):
    import_module(name)
for module in pkgutil.walk_packages(comporta.__path__, "comporta."):
    if not module.name.startswith(_NOT_IN_A_RUN):
        import_module(module.name)
