"""The queries that list the tables, columns and indexes that an Oracle login can see."""

_OWN_SCHEMAS_OF_11 = """'SYS', 'SYSTEM', 'SYSMAN', 'OUTLN', 'DBSNMP', 'APPQOSSYS', 'XDB', 'WMSYS', 'EXFSYS', 'CTXSYS',
    'MDSYS', 'OLAPSYS', 'ORDSYS', 'ORDDATA', 'OWBSYS', 'FLOWS_FILES', 'APEX_030200', 'APEX_040000'"""


def queries(release: int) -> tuple[str, str, str]:
    """Release 12 brought identity columns, and a mark on Oracle's own schemas."""
    if release >= 12:
        users = "IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')"
        automatic = "CASE WHEN identity_column = 'YES' THEN 1 ELSE 0 END"
    else:
        users, automatic = f"NOT IN ({_OWN_SCHEMAS_OF_11})", "0"
    return (
        f"""SELECT owner, table_name, 0, num_rows FROM all_tables
        WHERE owner {users} AND nested = 'NO' AND secondary = 'N' AND temporary = 'N' AND dropped = 'NO'
        UNION ALL SELECT owner, view_name, 1, NULL FROM all_views WHERE owner {users}""",
        f"""SELECT owner, table_name, column_name, data_type, CASE WHEN nullable = 'Y' THEN 1 ELSE 0 END, {automatic}
        FROM all_tab_columns WHERE owner {users} ORDER BY column_id""",
        # A primary key may lean on an index that is not unique, or that has more columns.
        f"""SELECT owner, table_name, name, column_name, is_unique, is_primary FROM (
            SELECT c.owner, c.table_name, 'key' AS name, k.column_name, 1 AS is_unique, 1 AS is_primary,
                k.position AS place
            FROM all_constraints c
            JOIN all_cons_columns k ON k.owner = c.owner AND k.constraint_name = c.constraint_name
            WHERE c.constraint_type = 'P' AND c.status = 'ENABLED' AND c.owner {users}
            UNION ALL
            SELECT i.table_owner, i.table_name, i.owner || '.' || i.index_name, k.column_name,
                CASE WHEN i.uniqueness = 'UNIQUE' THEN 1 ELSE 0 END, 0, k.column_position
            FROM all_indexes i JOIN all_ind_columns k ON k.index_owner = i.owner AND k.index_name = i.index_name
            WHERE i.status <> 'UNUSABLE' AND i.table_owner {users}
        ) parts ORDER BY place""",
    )
