"""The words that cannot stand bare as a name. One too many costs only a pair of quotes."""

from functools import cache
from pkgutil import resolve_name

from comporta.model.sql.tokens import Dialect
from comporta.sources.registry import BUILT_IN, sources

# Quoted in every dialect: the words of standard SQL and of common databases that the dialects' own lists lack.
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
def reserved_words(dialect: Dialect) -> frozenset[str]:
    """In lower case. A dialect that lists none gets those of the one with its name in sqlglot, or else of all."""
    known = [each for name in BUILT_IN if (each := sources()[name].dialect).reserved]
    alike = [each for each in known if each.sqlglot and each.sqlglot == dialect.sqlglot]
    lists = dialect.reserved or [place for each in alike or known for place in each.reserved]
    return frozenset([*(word.lower() for place in lists for word in resolve_name(place)), *_OTHERS.split()])
