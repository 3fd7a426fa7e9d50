"""A script between a query and a table."""

from pathlib import Path
from tempfile import mkdtemp

from tests.support.project import Project, node

ONE = "SELECT 1 AS id, 1.10::decimal(18, 2) AS valor"

# The first two times of the zoned column are both 23:30 in São Paulo, where clocks went back that night.
EVERY_TYPE = r"""
SELECT id, b::boolean b, t::tinyint t, s::smallint s, i::integer i, l::bigint l, r::real r, f::double f,
       m::decimal(18, 2) m, w::decimal(38, 10) w, x, y::blob y, d::date d, n::timestamp n, z::timestamptz z,
       NULL::decimal(9, 3) no_money, NULL::date no_day, NULL::varchar no_text, NULL::double no_float, NULL::blob no_blob
FROM (VALUES
  (1, 'true', -128, 32767, 2147483647, 9007199254740993, '0.1', 'nan', '-0.01', '12345678901234567890123456.5',
   'a' || chr(0) || 'ção 😀', '\x00\xFF', '0001-01-01', '0001-01-01 00:00:00', '2019-02-17 01:30:00+00'),
  (2, 'false', 127, -1, 0, -9223372036854775808, 'nan', '-inf', '9999999999999999.99', '0.0000000001',
   '', '', '9999-12-31', '9999-12-31 23:59:59.999999', '2019-02-17 02:30:00+00'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (4, 'true', 0, 0, 0, 0, '0', '0', '0', '0', 'x', 'x', '2026-08-11', '2018-11-04 00:30:00', '0001-01-01 00:00:00+00'),
  (5, 'true', 0, 0, 0, 0, '0', '0', '0', '0', 'X', 'x', '1899-12-30', '1969-12-31', '9999-12-31 23:59:59.999999+00')
) v(id, b, t, s, i, l, r, f, m, w, x, y, d, n, z)
"""


def ready(project, kind, script, sql=ONE, variables=(), **options):
    """`sql` is a query, several by id, or None."""
    queries = {"source": sql} if isinstance(sql, str) else sql or {}
    nodes = [*(project.query(text, id) for id, text in queries.items()), node("code", kind, *queries, **options)]
    nodes[-1]["options"]["Script"] = script
    project.ready(nodes, development_variables=[{"key": key, "value": value} for key, value in dict(variables).items()])


def logged(project, record):
    return "\n".join(project("flow", "logs", "flow:1", "--job", record["jobId"])["lines"])


def failed(project):
    message = project.run(code=9)["message"]
    assert message.startswith("node code: ")
    assert "comporta/nodes" not in message
    return message


def content(project):
    """The types, and the rows as text, in which a NaN equals itself."""
    types = project.types()
    return types, repr(project.rows(*types))


def straight(project, sql):
    """What the query loads with no script in its way."""
    other = Project(Path(mkdtemp(dir=project.root.parent)) / "straight")
    other.ready(sql)
    other.run()
    return content(other)
