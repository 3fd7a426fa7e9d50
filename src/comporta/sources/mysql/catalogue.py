"""The queries that list the tables, columns and indexes of the credential's database."""

_OWN = "table_schema = DATABASE()"

QUERIES = (
    f"""SELECT table_schema, table_name, table_type LIKE '%VIEW', table_rows
    FROM information_schema.tables WHERE {_OWN} AND table_type NOT IN ('SEQUENCE', 'TEMPORARY')""",
    f"""SELECT table_schema, table_name, column_name, column_type, is_nullable = 'YES',
           extra LIKE '%auto_increment%' OR extra LIKE '%on update%'
    FROM information_schema.columns WHERE {_OWN} AND privileges LIKE '%select%' ORDER BY ordinal_position""",
    f"""SELECT table_schema, table_name, index_name, column_name, non_unique = 0, index_name = 'PRIMARY'
    FROM information_schema.statistics WHERE {_OWN} AND index_type NOT IN ('FULLTEXT', 'SPATIAL')
    ORDER BY index_name, seq_in_index""",
)
