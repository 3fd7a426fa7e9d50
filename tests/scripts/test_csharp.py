"""CSharpProcessor, on a real SDK."""

import shutil
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from comporta.nodes.scripts.csharp import run
from tests.scripts.running import EVERY_TYPE, content, failed, logged, ready, straight
from tests.support.project import finish, node

KIND = "CSharpProcessor"


@pytest.fixture(scope="module")
def compiled_host(tmp_path_factory):
    return tmp_path_factory.mktemp("host")


@pytest.fixture
def project(offline, sdk, compiled_host):
    """The host is the same for every script, so the first test to compile it hands it on."""
    cache = shutil.copytree(compiled_host, offline.root / ".lumo" / "cache" / "csharp")
    yield offline
    for host in largest_first(cache)[:1]:
        shutil.copy(host, compiled_host)


def largest_first(folder):
    return sorted(folder.iterdir(), key=lambda path: -path.stat().st_size)


def test_every_type_passes_through_exactly_and_the_script_is_compiled_once(project):
    script = (
        'table = table.Select("", "ID DESC").Aggregate(table.Clone(), (t, row) => { t.ImportRow(row); return t; });'
    )
    many = (
        "SELECT i AS id, CASE WHEN i % 3 > 0 THEN 'ç' || i END AS x, nullif(i % 5, 0) * 1.5 AS m FROM range(20000) t(i)"
    )
    logs = []
    for sql in (EVERY_TYPE, f"{EVERY_TYPE} WHERE false", many):
        expected = straight(project, sql)
        ready(project, KIND, script, sql)
        logs.append(logged(project, project.run()))
        assert content(project) == expected
    assert ["Compiled the script." in log for log in logs] == [True, False, False]
    assert "compiled before" in logs[1]


SHAPES = """using System.Text.Json;
var names = inputs["names"].AsEnumerable().ToDictionary(row => row.Field<int>("ID"), row => (string)row["NAME"]);
Console.Error.WriteLine($"olá {1.5m} {1.5m.ToString(new CultureInfo("pt-BR"))} {table.Select("X = 'x'").Length}");
foreach (DataRow row in table.Rows)
    if (row.IsNull("D") || (DateTime)row["D"] < StartDate || (DateTime)row["D"] > EndDate) row.Delete();
table.Columns["D"].ColumnName = "Dia";
table.Columns["Z"].ColumnName = "Quando";
var added = new Dictionary<string, object> {
    ["Name"] = names[4], ["Json"] = JsonSerializer.Serialize(new Pair(1)), ["Third"] = Math.Round(1m / 3, 4),
    ["Day"] = new DateOnly(2026, 1, 2), ["Most"] = ulong.MaxValue, ["Week"] = DayOfWeek.Monday, ["Small"] = (byte)255,
    ["At"] = new DateTimeOffset(2026, 1, 2, 0, 0, 0, TimeSpan.FromHours(-3)), ["Clock"] = new TimeOnly(13, 5),
};
var kept = table.Select()[0];
foreach (var (name, value) in added) kept[table.Columns.Add(name, value.GetType())] = value;
kept[table.Columns.Add("Any", typeof(object))] = 7L;
kept["M"] = await Task.FromResult(0.125m);
kept["T"] = 300;
record Pair(int A);
"""


def test_a_script_deletes_renames_and_adds(project):
    ready(project, KIND, SHAPES, {"rows": EVERY_TYPE, "names": "SELECT 4 AS id, 'Zé' AS name"})
    assert "code: olá 1.5 1,5 1" in logged(project, project.run())
    expected = {
        "Dia": ("date", date(2026, 8, 11)),
        "Quando": ("timestamp", datetime.min.replace(tzinfo=UTC)),
        "M": ("decimal(38,3)", Decimal("0.125")),
        "T": ("short", 300),
        "Name": ("string", "Zé"),
        "Json": ("string", '{"A":1}'),
        "Third": ("decimal(38,4)", Decimal("0.3333")),
        "Day": ("date", date(2026, 1, 2)),
        "Most": ("decimal(38,0)", 2**64 - 1),
        "Week": ("string", "Monday"),
        "Small": ("short", 255),
        "At": ("timestamp", datetime(2026, 1, 2, 3, tzinfo=UTC)),
        "Clock": ("string", "13:05:00"),
        "Any": ("long", 7),
    }
    [row], types = project.rows(*expected), project.types()
    assert {name: (types[name], value) for name, value in zip(expected, row, strict=True)} == expected


def test_variables_are_typed_and_no_value_is_compiled_in(project):
    script = """
(string, long, double, bool, DateTime, long[], string) typed = (TOKEN, N, RATE, YES, EndDate, IDS, @class);
table.Columns.Add("Seen");
table.Rows.Add($"{TOKEN.Length} {N} {RATE} {YES} {EndDate:O} {IDS.Sum()} {MAP["a"]} {@class}");"""
    project.save("variables", items=[{"key": "TOKEN", "value": "s3gredo-longo", "is_secret": True}])
    variables = {"N": 3, "RATE": 1.5, "YES": True, "IDS": [1, 2], "MAP": {"a": "b"}, "table": 1, "inputs": 1}
    for more in ({"class": "a"}, {"class": '"; \\ ç', "UNRELATED": 1}):
        configurator = node("cfg", "PythonConfigurator", Script=f"variables = {variables | more}")
        project.ready([configurator, node("code", KIND, Script=script)])
        record = project.run()
    assert "compiled before" in logged(project, record)
    assert project.rows("Seen") == [('13 3 1.5 True 2100-01-01T23:59:59.9999990 3 b "; \\ ç',)]
    cached = b"".join(path.read_bytes() for path in project.root.glob(".lumo/cache/csharp/*"))
    assert ["TOKEN".encode("utf-16-le") in cached, "s3gredo".encode("utf-16-le") in cached] == [True, False]


FAULTS = """void Add(Type type, params object[] values) {
    var column = table.Columns.Add("X", type);
    foreach (var value in values) table.Rows.Add()[column] = value;
}
int Cast() => (int)table.Rows[0]["VALOR"];
switch (FAULT) {
    case "cast": Cast(); break;
    case "task": Task.Run(() => throw new IOException("late")).Wait(); break;
    case "thread": var t = new System.Threading.Thread(() => throw new("apart")); t.Start(); t.Join(); break;
    case "exit": Environment.Exit(0); break;
    case "return": return 3;
    case "hang": while (true) { }
    case "null": table = null; break;
    case "ticks": Add(typeof(DateTime), DateTime.MaxValue); break;
    case "span": Add(typeof(TimeSpan)); break;
    case "mixed": Add(typeof(object), 1, "a"); break;
    case "digits": Add(typeof(decimal), 1m / 3, 1e20m); break;
    case "text": Add(typeof(string), "😀"[..1]); break;
    case "twice": table.Columns.Add("id"); break;
}
return 0;
"""


def test_a_script_that_goes_wrong_says_how_and_changes_nothing(project):
    ready(project, KIND, FAULTS, variables={"FAULT": "none"})
    project.run()
    for fault, words in {
        "cast": '\n    int Cast() => (int)table.Rows[0]["VALOR"];\ncalled from line 7: case "cast"',
        "task": "failed at line 8: IOException: late",
        "thread": "failed at line 9: Exception: apart",
        "exit": "exited, with code 0, before its end",
        "return": "exited, with code 3",
        "null": "the script left no table",
        "ticks": "X holds 9999-12-31T23:59:59.9999999, which is finer than a microsecond",
        "span": "X has the type TimeSpan",
        "mixed": "X mixes the types Int32, String",
        "digits": "X needs more than 38 digits for its values, such as 0.3333",
        "text": "which is not valid text",
        "twice": "two columns of one name: ID and id",
    }.items():
        assert words in project.run(None, "--var", f"FAULT={fault}", code=9)["message"]
    ready(project, KIND, FAULTS, variables={"FAULT": "hang"}, Timeout=0.5)
    assert "timeout of 0.5 s" in failed(project)
    for value in ("-1234567890123456789012345678.0123456789", "0.00000000000000000000000000001"):
        scale = len(value.partition(".")[2])
        ready(project, KIND, FAULTS, f"SELECT '{value}'::decimal(38, {scale}) AS wide", {"FAULT": "none"})
        assert f"the column WIDE holds {value}, which a C# decimal cannot hold exactly" in failed(project)
    assert project.ids() == [1]


def test_a_script_that_does_not_compile_says_where_before_any_query(project):
    ready(project, KIND, "using System.Text;\n\nint total = StartDate;\n", "SELECT * FROM absent")
    message = failed(project)
    assert "line 3: CS0029: Cannot implicitly convert type 'System.DateTime' to 'int'\n    int total = Sta" in message


def test_runs_may_compile_together_and_a_damaged_cache_is_mended(project):
    ready(project, KIND, 'table.Rows[0]["ID"] = 5;')
    for process in [project.start("flow", "preview-node", "flow:1", "--node", "code") for _ in range(2)]:
        assert finish(process)["rows"][0]["ID"] == 5
    _host, script = largest_first(project.root / ".lumo" / "cache" / "csharp")
    script.write_bytes(script.read_bytes()[:-1])
    assert "Compiled the script." in logged(project, project.run())
    assert project.ids() == [5]


def test_where_the_system_lists_no_icu_the_host_is_asked(project, monkeypatch):
    monkeypatch.setattr(run, "find_library", lambda _name: None)
    # A version that no machine has, which the runtime takes as it takes having none.
    monkeypatch.setenv("DOTNET_SYSTEM_GLOBALIZATION_APPLOCALICU", "1.0")
    ready(project, KIND, 'Console.WriteLine("started");\nnew CultureInfo("pt-BR");')
    record = project.run(code=9)
    assert "code: started" in logged(project, record)
    assert "line 2: CultureNotFoundException" in record["message"]
    assert "ICU" in record["message"]


def test_without_an_sdk_it_says_how_to_get_one(offline, monkeypatch, tmp_path):
    monkeypatch.setenv("COMPORTA_DOTNET", str(tmp_path))
    ready(offline, KIND, "return;")
    message = failed(offline)
    assert "which is no .NET SDK" in message
    assert "Install one from" in message


def test_an_sdk_is_found_through_a_link_on_the_path(sdk, monkeypatch, tmp_path):
    (tmp_path / sdk.name).symlink_to(sdk)
    monkeypatch.delenv("COMPORTA_DOTNET")
    monkeypatch.setenv("DOTNET_ROOT", str(tmp_path / "absent"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert run.find_sdk().program == sdk.resolve()


def test_the_manuals_example(project):
    page = (Path(__file__).parents[2] / "docs" / "nodes" / "CSharpProcessor.md").read_text(encoding="utf-8")
    [example] = YAML().load(page.split("```")[1].removeprefix("yaml"))
    sales = "SELECT unnest([10.00, NULL]) AS valor, DATE '2026-08-11' AS data_emissao"
    ready(project, KIND, example["options"]["Script"], sales)
    project.run()
    assert project.rows("VALOR", "COMISSAO") == [(Decimal("10.00"), Decimal("0.50"))]
