"""The queries that list a PostgreSQL database's tables, columns and indexes."""

_RELATIONS = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
_USERS = """c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_' AND has_schema_privilege(n.oid, 'USAGE')"""

QUERIES = (
    f"""SELECT n.nspname, c.relname, (c.relkind IN ('v', 'm'))::int, c.reltuples FROM {_RELATIONS} WHERE {_USERS}""",
    f"""SELECT n.nspname, c.relname, a.attname, format_type(coalesce(nullif(t.typbasetype, 0), t.oid), a.atttypmod),
           (NOT a.attnotnull)::int, (a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%')::int
    FROM {_RELATIONS}
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (c.oid, a.attnum)
    WHERE {_USERS} AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY a.attnum""",
    f"""SELECT n.nspname, c.relname, i.indexrelid, a.attname, i.indisunique::int, i.indisprimary::int
    FROM {_RELATIONS}
    JOIN pg_index i ON i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL
    CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k(attnum, place)
    LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, k.attnum)
    WHERE {_USERS} AND k.place <= i.indnkeyatts
    ORDER BY i.indexrelid, k.place""",
)
