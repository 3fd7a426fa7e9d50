"""Whether Python and DuckDB SQL can be parsed, and whether the inputs that they name are there.

These only warn, and a run does not wait for them: it finds the same by itself, and its agent may have a newer Python.
"""

import ast
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from comporta.columnar.parsing import LONGEST, mistake_in
from comporta.lint.texts import Text, dialect_of, node_texts, scripts, sweep_text
from comporta.model.bodies import at_node
from comporta.model.errors import suggestion
from comporta.model.findings import Finding
from comporta.model.flow import Flow, Node
from comporta.model.i18n import _
from comporta.model.refs import Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Credential
from comporta.model.schedules import Schedule
from comporta.model.sql.stand_ins import stood_in
from comporta.model.sql.table_names import mentions
from comporta.model.sql.tokens import DUCKDB, first_write, without_terminator
from comporta.model.table_reads import SQL_NODE
from comporta.model.variables import NAME, SYSTEM
from comporta.nodes.dependencies import configures

SYNTAX, UNKNOWN_TABLE = "syntax", "unknown-table"
_PYTHON = ("PythonProcessor", "PythonConfigurator")
_FILE = "<linted>"


def sql(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    every = [*node_texts(ref, flow), sweep_text(ref, flow, resources)]
    if not (texts := [each for each in every if each and each.dialect == DUCKDB]):
        return
    computed = SYSTEM | set(NAME.findall(scripts(filter(configures, flow.nodes.processors))))
    secret = [item.key for item in resources.variables.items]
    stored = dict.fromkeys(secret) | resources.plain_values(flow, resources.own_agent(flow)) | dict.fromkeys(computed)
    for text in texts:
        yield from _unparsed(text, stored, text.node.id if text.node else "key_sweep")
        if text.node:
            yield from _lone_input(text, text.node)


def probes(ref: Ref, schedule: Schedule, resources: ResourceSet) -> Iterator[Finding]:
    for index, trigger in enumerate(schedule.triggers):
        if trigger.type == "CDC" and (probe := trigger.config) and probe.sql:
            credential = resources.find(Credential, resources.probed_credential(probe) or 0)
            if dialect_of(credential) == DUCKDB:
                yield from _unparsed(Text(ref, ("triggers", index, "config", "sql"), probe.sql, DUCKDB), {}, "CDC")


def _unparsed(text: Text, stored: Mapping[str, Any], owner: str) -> Iterator[Finding]:
    tried = stood_in(text.content, stored)
    if (mistake := mistake_in(without_terminator(tried.sql, DUCKDB))) is None:
        return
    # An error with no place may be a stand-in's.
    if mistake.offset is None and tried.changes:
        return
    offset = tried.written_at(mistake.offset or 0)
    if tried.sure_until is None or offset < tried.sure_until:
        line = text.content.count("\n", 0, offset) + 1
        message = _("{id}: line {line} of the SQL: {reason}.", id=owner, line=line, reason=mistake.reason.rstrip("."))
        yield text.warning(offset, SYNTAX, message)


def _lone_input(text: Text, node: Node) -> Iterator[Finding]:
    """The names that `named_tables` leaves out: those of ExtractDatalake, and `input` where there is none."""
    if node.kind == "ExtractDatalake":
        for each in mentions(text.content):
            name = each.name.casefold()
            if name != "input" and not each.is_variable and not name.startswith(("duckdb_", "pg_", "sqlite_")):
                message = _("{id}: this SQL sees only its table, as input, and not {name}.", id=node.id, name=each.name)
                yield text.warning(each.start, UNKNOWN_TABLE, message)
    elif node.kind == SQL_NODE and not node.inputs and first_write(text.content, DUCKDB) is None:
        for each in (each for each in mentions(text.content) if each.name.casefold() == "input"):
            message = _("{id}: the SQL reads input, and the node has none. Connect a node to it.", id=node.id)
            yield text.warning(each.start, UNKNOWN_TABLE, message)


def python(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for index, node in enumerate(flow.nodes.processors):
        for key in ("Script", "Code") if node.kind in _PYTHON else ():
            if isinstance(script := node.options.get(key), str) and len(script) <= LONGEST:
                text = Text(ref, at_node(index, "options", key), script, None, node)
                for line, column, code, message in _faults(script, node, flow):
                    yield text.warning(0, code, message).model_copy(update={"within": (line - 1, column)})


def _faults(script: str, node: Node, flow: Flow) -> Iterator[tuple[int, int, str, str]]:
    # Such as those of an invalid escape. They would go to the server's own output.
    warnings.filterwarnings("ignore", module=_FILE)
    try:
        # Only compiling finds a return outside a function.
        compile(script, _FILE, "exec", dont_inherit=True)
        tree = ast.parse(script, _FILE)
    except SyntaxError as error:
        line, reason = error.lineno or 1, error.msg.rstrip(".")
        text = _("{id}: line {line} of the script: {reason}.", id=node.id, line=line, reason=reason)
        yield line, max((error.offset or 1) - 1, 0), SYNTAX, text
        return
    except (ValueError, RecursionError, MemoryError):
        return
    ids = [each.id for each in flow.nodes.inputs(node)]
    for key in _input_keys(tree):
        if isinstance(key.value, str) and key.value not in ids:
            text = _("{id}: the node has no input called {name}.", id=node.id, name=key.value)
            advice = suggestion(key.value, ids, _("Its inputs are {names}.", names=", ".join(ids)) if ids else "")
            before = script.encode().splitlines()[key.lineno - 1][: key.col_offset]
            yield key.lineno, len(before.decode()), UNKNOWN_TABLE, text + advice


def _input_keys(tree: ast.AST) -> list[ast.Constant]:
    """Each `inputs["x"]`. There are none if the script does anything else with that name, such as test or fill it."""
    parts = list(ast.walk(tree))
    uses = [each for each in parts if "inputs" in (getattr(each, "id", None), getattr(each, "arg", None))]
    reads = [each for each in parts if isinstance(each, ast.Subscript) and isinstance(each.ctx, ast.Load)]
    keys = [each.slice for each in reads if each.value in uses]
    if len(keys) < len(uses) or any(isinstance(each, ast.Try) for each in parts):
        return []
    return [each for each in keys if isinstance(each, ast.Constant)]
