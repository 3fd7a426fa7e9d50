"""Imported by the process that killed runs are forked from: loading all this would be most of each one's time."""

import pkgutil
from importlib import import_module

for name in ("psycopg", "sqlglot", "pandas", "sqlalchemy.dialects.sqlite", "comporta.cli.app", "comporta.cli.runs.run"):
    import_module(name)
for name in (
    "library",
    "workspace",
    "tenant",
    "tenant.runs",
    "warehouse",
    "warehouse.plans",
    "lint",
    "engine",
    "nodes",
    "sources.postgresql",
    "columnar",
):
    package = import_module(f"comporta.{name}")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"comporta.{name}.{module.name}")
