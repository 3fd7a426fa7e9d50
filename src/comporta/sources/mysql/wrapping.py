"""Asks for a TIMESTAMP or a BIT as a number, because what the server sends of them can be read two ways.

A TIMESTAMP comes as the session's clock reads, which is the same for two instants when summer time ends.
A BIT comes as its bytes or as digits, by the query's plan, and nothing tells which.
"""

from comporta.model.sql_tokens import tokens
from comporta.sources.mysql.columns import BIT, TIMESTAMP
from comporta.sources.mysql.source import MYSQL
from comporta.sources.mysql.wire import Column

ALL_ROWS = 2**64 - 1
_AS_NUMBER = {
    TIMESTAMP: "IF({0} IS NULL, NULL, CAST(COALESCE(UNIX_TIMESTAMP({0}), 0) * 1000000 AS SIGNED)) AS {0}",
    BIT: "CAST({0} AS UNSIGNED) AS {0}",
}


def wrapped(sql: str, columns: list[Column], merged: bool) -> str:
    """Gives the same rows. Unless the two queries may be `merged`, the server keeps the inner one's in a table."""
    items = (_AS_NUMBER.get(each.code, "{0}").format("`" + each.name.replace("`", "``") + "`") for each in columns)
    depth, outermost = 0, set()
    for token in tokens(sql, MYSQL, ()):
        depth += (token.key == "(") - (token.key == ")")
        if depth == 0:
            outermost.add(token.key)
    # A limit keeps them apart. Without one, an inner query's order is dropped.
    apart = "ORDER" in outermost or not merged
    limit = f"LIMIT {ALL_ROWS}" if apart and not outermost & {"LIMIT", "FETCH"} else ""
    return f"SELECT {', '.join(items)} FROM ({sql}\n{limit}) AS q"
