"""The ODBC drivers that the tests use."""

import os

import pytest

POSTGRESQL = "PostgreSQL Unicode"
_SLEEPERS = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"


def needs(driver=None):
    """Gives pyodbc."""
    if os.environ.get("CI"):
        import pyodbc

        return pyodbc
    pyodbc = pytest.importorskip("pyodbc", exc_type=ImportError)
    if driver and driver not in pyodbc.drivers():
        pytest.skip(f"the ODBC driver {driver} is not installed")
    return pyodbc


def reaching(erp, user="postgres"):
    needs(POSTGRESQL)
    return f"Driver={{{POSTGRESQL}}};Server=127.0.0.1;Port={erp.port};Database={erp.name};UID={user}"


def sleeping(erp):
    """What a Specimen needs to try timeouts, cancels and cuts."""
    return {
        "slow_query": "SELECT pg_sleep(60)::text AS id",
        "running": lambda: erp(f"SELECT count(*) {_SLEEPERS}")[0][0],
        "cut": lambda: erp(f"SELECT pg_terminate_backend(pid) {_SLEEPERS}"),
    }
