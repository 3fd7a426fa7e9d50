"""The words that cannot stand bare as a name. One too many costs only a pair of quotes."""

from functools import cache
from importlib import import_module

_LISTS = {
    "postgres": [("sqlalchemy.dialects.postgresql.base", "RESERVED_WORDS")],
    "duckdb": [("sqlalchemy.dialects.postgresql.base", "RESERVED_WORDS")],
    "mysql": [("sqlalchemy.dialects.mysql.reserved_words", f"RESERVED_WORDS_{each}") for each in ("MYSQL", "MARIADB")],
    "tsql": [("sqlalchemy.dialects.mssql.base", "RESERVED_WORDS")],
    "oracle": [("sqlalchemy.dialects.oracle.base", "RESERVED_WORDS")],
}
# Those of standard SQL, Firebird, Informix, IRIS, DuckDB and BigQuery that the lists above lack in whole or in part.
_OTHERS = """
absolute admin allocate alter anti are asof assert_rows_modified assertion at avg bit_length blob boolean btrim by
cascaded char_length character_length close coalesce collation columns comment commit concurrently connection
constraints contains corr corresponding count covar_pop covar_samp cube current current_connection current_transaction
date day dbservername dec decfloat deferred define delete deleting
describe descriptor diagnostics disconnect domain drop
endexec enum exception exclude exec execute extract filter first found gdscode get glob global go goto grouping groups
hash hour ignore immediate indicator insensitive insert inserting isolation lambda last lateral level local lookup lower
ltrim match max merge min minute module month names national next no nulls octet_length offset output over pad
parameter partial pivot pivot_longer pivot_wider plan position positional post_event preceding prepare preserve
privileges proto public publication qualify record_version recreate recursive regr_avgx regr_avgy regr_count
regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy relative release resetting respect return returning_values
returns revoke role rollback rollup row row_count rowid rownum rows rtrim savepoint scroll second section semi sensitive
shard show sitename skip space sqlcode sqlerror sqlstate start statistics stddev_pop stddev_samp struct substring sum
summarize sysdate system_user tablesample temporary time timestamp timezone_hour timezone_minute today top transaction
treat trim truncate try_cast unbounded unknown unnest unpack unpivot update updating upper value var_pop var_samp
varbinary variable whenever window within without work year int128 following
"""


@cache
def reserved_words(dialect: str | None) -> frozenset[str]:
    """In lower case. A dialect with no list of its own gets them all."""
    lists = _LISTS.get(dialect or "") or [each for own in _LISTS.values() for each in own]
    listed = (word.lower() for module, name in lists for word in getattr(import_module(module), name))
    return frozenset([*listed, *_OTHERS.split()])
