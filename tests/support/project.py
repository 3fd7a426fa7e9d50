"""A workspace, used through its files and commands. Tables are read back with Delta Lake's own reader."""

import io
import json
import shutil
import threading
import uuid
from contextlib import closing, redirect_stderr, redirect_stdout
from functools import cache

import duckdb
import pyarrow as pa
import typer
from deltalake import DeltaTable
from ruamel.yaml import YAML

from scripts.s3_server import BUCKET
from tests.support import forks
from tests.support.objects import S3Path

TENANT = 7
ZONE = "America/Sao_Paulo"
_ATTACHING = threading.Lock()


@cache
def _duckdb():
    """Starting a DuckDB takes six times as long as attaching a file to one."""
    return duckdb.connect()


@cache
def command():
    from comporta.cli.app import build_app

    return typer.main.get_command(build_app())


def invoke(*arguments):
    """Run a command in this process. Gives its exit code, output and error output."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogatepass", "\n", write_through=True), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            command()([str(argument) for argument in arguments], prog_name="comporta")
        except SystemExit as ending:
            return ending.code, out.buffer.getvalue().decode(errors="surrogatepass"), err.getvalue()
    raise AssertionError("the command did not exit")


def new_prefix():
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


def node(id, kind, *inputs, **options):
    return {"internalId": id, "kind": kind, "inputs": list(inputs), "options": options}


def sink(feeder, table=1, id="sink", **options):
    return node(id, "InsertDatawarehouse", feeder, TableID=table, **options)


def warned(record):
    """The run's warnings, by code."""
    return {warning["code"]: warning["message"] for warning in record["warnings"]}


def counts(record):
    return record["inserted"], record["updated"], record["deleted"]


def in_order(rows):
    return sorted(rows, key=lambda row: [(value is None, value) for value in row])


class Project:
    on_s3 = False
    """Whether a new one's warehouse goes there unasked."""
    with_vectors = False
    """Whether its tables have deletion vectors unasked, unless its path has a space."""

    def __init__(self, root, erp=None, catalog=None, warehouse=None, blank=None):
        """`blank` is a folder as `init` leaves it, which is copied where that gives the same."""
        warehouse = warehouse or (new_prefix() if self.on_s3 else None)
        self.root, self.erp, self.errors, self.warehouse = root, erp, "", warehouse
        self.server = None
        """When set, commands go through it."""
        flags = [f"--{name}={place}" for name, place in (("catalog", catalog), ("warehouse", warehouse)) if place]
        if blank and not flags:
            shutil.copytree(blank, root)
        else:
            root.mkdir(parents=True)
            self("init", TENANT, "--timezone", ZONE, *flags)
        if erp:
            self.save("credential", 1, key="erp", type="postgresql", config=erp.config)
        else:
            self.duck("SELECT 1")
            self.save("credential", 1, key="erp", type="duckdb", config={"database": "erp.duckdb"})

    def __call__(self, *arguments, code=0):
        """Run a command, and give its `data`."""
        output = self.text(*arguments, "--format", "json", code=code)
        return json.loads(output)["data"] if output else None

    def text(self, *arguments, code=0):
        found, output, self.errors = invoke(*arguments, "--workspace", self.root, *self._through(arguments))
        assert found == code, output + self.errors
        assert "COMPORTA_DEBUG" not in self.errors, self.errors
        return output

    def _through(self, arguments):
        return ("--server", self.server.url) if self.server and "--server" not in arguments else ()

    def start(self, *arguments, program=forks.COMPORTA, **options):
        """Run a command in a process of its own, which is a fresh interpreter if given any of Popen's `options`."""
        start = forks.fresh if options else forks.start
        return start(program, [*arguments, "--format", "json", *self._through(arguments)], self.root, **options)

    def duck(self, sql):
        file = str(self.root / "erp.duckdb").replace("'", "''")
        with _ATTACHING:
            _duckdb().execute(f"ATTACH '{file}' AS erp")
            try:
                with _duckdb().cursor() as connection:
                    connection.execute("USE erp").execute(sql)
            finally:
                _duckdb().execute("DETACH erp")

    def path(self, kind, id=1):
        return self.root / ("variables/tenant.yaml" if kind == "variables" else f"{kind}s/{kind}--{id}.yaml")

    def save(self, kind, id=None, **body):
        header = {"id": id, "kind": kind, "lumo": "v2", "tenantId": TENANT}
        if id is None:
            del header["id"]
        else:
            body = {"nome": f"{kind}_{id}", **body}
        if kind == "table" and self.with_vectors and (self.warehouse or " " not in str(self.root)):
            body.setdefault("deletion_vectors", True)
        path = self.path(kind, id)
        path.parent.mkdir(exist_ok=True)
        YAML().dump_all([header, json.loads(json.dumps(body))], path)
        return path

    def edit(self, kind, old, new, id=1):
        path = self.path(kind, id)
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def table(self, *key, id=1, **body):
        return self.save("table", id, key_type="unique" if key else "duplicate", key_columns=key, **body)

    def query(self, sql, id="source", **options):
        return node(id, "ExtractPostgreSQL" if self.erp else "ExtractDuckDB", Credential="erp", SQL=sql, **options)

    def flow(self, nodes, load_type="Total", column=None, id=1, table=1, **body):
        """`nodes` may be just a query. Without a sink among them, the last one feeds `table`."""
        nodes = [self.query(nodes)] if isinstance(nodes, str) else nodes
        if all(each["kind"] != "InsertDatawarehouse" for each in nodes):
            nodes = [*nodes, sink(nodes[-1]["internalId"], table)]
        edges = [{"from": name, "to": each["internalId"]} for each in nodes for name in each["inputs"]]
        graph = {"Processors": nodes, "Connections": edges}
        return self.save("flow", id, load_type=load_type, load_type_column=column, **body, nodes=graph)

    def ready(self, nodes, load_type="Total", column=None, key=(), **body):
        """Write and push flow:1 and table:1."""
        self.table(*key)
        self.flow(nodes, load_type, column, **body)
        self("push")

    def run(self, context=None, *flags, flow=1, code=0):
        return self("flow", "run", f"flow:{flow}", *(("--context", context) if context else ()), *flags, code=code)

    def issues(self, *arguments, code=0):
        return [issue for result in self(*arguments or ["lint"], code=code)["results"] for issue in result["issues"]]

    def location(self, table=1):
        if self.warehouse:
            return S3Path.of(self.warehouse) / str(table)
        return self.root / ".lumo" / "warehouse" / str(TENANT) / str(table)

    def states(self):
        """What the catalog remembers of each writer, by flow and agent."""
        from comporta.catalog.runs.writers import Writers
        from comporta.catalog.site import Site

        with closing(Site(self.root / ".lumo")) as site:
            return Writers(site.database, TENANT).all()

    def staged(self):
        """What is left in the warehouse's staging."""
        folder = self.location().parent / "_staging"
        return list(folder.files() if self.warehouse else folder.glob("*"))

    def delta(self, table=1):
        if self.warehouse:
            return DeltaTable(f"{self.warehouse}/{table}", storage_options={"allow_http": "true"})
        return DeltaTable(self.location(table).as_uri())

    def arrow(self, table=1):
        return pa.table(self.delta(table).scan())

    def files(self, table=1):
        """As the log lists them, with their statistics."""
        return pa.table(self.delta(table).get_add_actions(flatten=True)).to_pylist()

    def rows(self, *columns, table=1):
        data = self.arrow(table).select(columns)
        return in_order(zip(*(column.to_pylist() for column in data.columns), strict=True))

    def ids(self, table=1):
        return [id for (id,) in self.rows("ID", table=table)]

    def types(self, table=1):
        fields = json.loads(self.delta(table).schema().to_json())["fields"]
        return {field["name"]: field["type"] for field in fields if not field["name"].startswith("_")}


def finish(process, code=0):
    """Wait for a process from `Project.start`, and give its `data`."""
    output, errors = process.communicate(timeout=240)
    assert process.returncode == code, output + errors
    assert "Traceback" not in errors
    return json.loads(output)["data"] if output else None
