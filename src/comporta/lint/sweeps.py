"""Whether a key query may run, and whether it stands for the whole source."""

import re
from collections.abc import Iterator
from dataclasses import replace

from comporta.lint.loads import tables_of
from comporta.lint.outputs import Output
from comporta.lint.texts import Text, asking_texts, sweep_text
from comporta.model.erps import PROFILES
from comporta.model.findings import Finding, error, warning
from comporta.model.flow import Flow
from comporta.model.i18n import _
from comporta.model.refs import Ref, owner_id
from comporta.model.resource_set import ResourceSet
from comporta.model.sql.cuts import without_cuts
from comporta.model.sql.implication import implied
from comporta.model.sql.marks import names_mark
from comporta.model.sql.terms import Branch, Column, Relation, Table, Term
from comporta.model.sql.tokens import Dialect, first_write
from comporta.model.table_reads import node_mentions, node_reads, sweep_mentions

_VIEW = re.compile(r"^(?:v_|vw|view)|_(?:v|vw|view)$")


def allowed(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    if flow.key_sweep is None or (text := sweep_text(ref, flow, resources)) is None:
        return
    are_keyed = all(table.key and table.table_type == "table" for table in tables_of(flow, resources))
    if not (flow.load_kind.has_cursor and are_keyed):
        message = _("key_sweep needs an Incremental flow whose table has a unique key. Remove it, or change those.")
        yield error(ref, ("key_sweep",), "sweep-not-allowed", message)
    if flow.key_sweep.credential_id is None:
        yield from _on_tables(ref, flow, resources)
    elif Ref("credential", flow.key_sweep.credential_id) not in resources.bodies:
        message = _("there is no credential:{id}. Correct credentialId.", id=flow.key_sweep.credential_id)
        yield warning(ref, ("key_sweep", "credentialId"), "incomplete", message)
    if (word := first_write(text.content, text.dialect or Dialect())) is not None:
        message = _("the key query must be one SELECT that only reads; it has '{word}'.", word=word)
        yield error(ref, text.where, "sweep-not-read-only", message)


def _on_tables(ref: Ref, flow: Flow, resources: ResourceSet) -> Iterator[Finding]:
    """Most likely credentialId was forgotten where the flow reads no table, or the key query reads the flow's own."""
    called, mentions = resources.called_in_sql, sweep_mentions(flow)
    own = [each.name for each in mentions if set(map(owner_id, called(each.name))) & set(flow.table_ids)]
    if not any(node_mentions(node) or node_reads(node, called) for node in flow.nodes.processors):
        message = _("key_sweep needs credentialId, since the flow reads none of the tenant's tables. Add it.")
    elif own or not mentions:
        message = _(
            "without credentialId the key query runs on the tenant's tables. It must name those that the flow reads, "
            "and none that it loads."
        )
    else:
        return
    yield error(ref, ("key_sweep",), "sweep-source", message)


def unswept(output: Output) -> Iterator[Finding]:
    """A row that stops meeting a condition does not arrive again, so only a sweep takes it out."""
    for term in output.rows.conditions if _must_sweep_its_filter(output) and not output.flow.key_sweep else ():
        if not output.variables & term.variables and _is_filter(term, output):
            message = _(
                "a row that stops meeting {text} would stay in the table as it was. "
                "Add a key_sweep with the same condition, or load all rows and filter where the table is read.",
                text=term.text or term.name,
            )
            yield output.warning(term, "filter-unswept", message)
            return


def _must_sweep_its_filter(output: Output) -> bool:
    """Flows by row version and Incremental models are meant to see every change to a row."""
    flow = output.flow
    if flow.by_versions:
        return bool(asking_texts(output.ref, flow))
    # One that groups rows reconciles after each update, which finds them.
    return bool(output.key) and not output.rows.groupings and any(map(node_mentions, flow.nodes.processors))


def against_flow(output: Output) -> Iterator[Finding]:
    resources = output.resources
    if (text := sweep_text(output.ref, output.flow, resources)) is None:
        return
    keys = output.reader.query(text.content, text.dialect or Dialect(), {})
    if keys is None:
        return
    own = {resources.credential_ids().get(str(node.options.get("Credential"))) for node in output.flow.nodes.processors}
    elsewhere = output.flow.key_sweep is not None and output.flow.key_sweep.credential_id not in {*own, None}
    if elsewhere and not {each.name for each in keys.tables} & {each.name for each in output.rows.tables}:
        # Another database has its own names for the tables.
        keys = replace(keys, branches=tuple(each._replace(tables=each.tables[1:]) for each in keys.branches))
    if not elsewhere:
        yield from _other_columns(output, keys, text)
    wider: list[Term] = []
    for branch in output.rows.branches:
        kept = (without_cuts(each, output.variables) for each in branch.conditions)
        flows = branch._replace(conditions=tuple(part for each in kept if each for part in each.parts("and")))
        flat = _as_joins(flows)
        all_said = Branch(flat.tables, (*flows.conditions, *flat.conditions))
        spellings = (one for each in keys.branches for one in (each, _as_joins(each)))
        tried = [(list(_narrowings(output, all_said, each, text)), each) for each in spellings]
        found, nearest = min(tried, key=lambda each: (not _names(each[1]) & _names(flows), len(each[0])))
        yield from found
        if not found:
            filters = (each for each in flat.conditions if _is_filter(each, output))
            wider += [each for each in filters if not implied(each, _as_joins(nearest).conditions)]
    if wider:
        message = _(
            "the key query lacks the flow's condition {text}. A row that was loaded and no longer meets it, such as "
            "one marked as deleted, stays in the table. To have it swept, add the condition to the key query.",
            text=" AND ".join(dict.fromkeys(each.text or each.name for each in wider)),
        )
        yield text.warning(0, _wider_code(output, wider, text), message)


def _wider_code(output: Output, lacking: list[Term], text: Text) -> str:
    conditions = " ".join(each.text for each in lacking)
    if any(names_mark(conditions, each) and not names_mark(text.content, each) for each in PROFILES):
        return "deleted-rows"
    # Such a sweep leaves the same rows behind as none.
    return "filter-unswept" if _must_sweep_its_filter(output) else "sweep-wider"


def _as_joins(branch: Branch) -> Branch:
    """The branch with each plain `IN (SELECT …)` and EXISTS as the join that keeps the same rows."""
    tables, conditions = list(branch.tables), []
    for condition in branch.conditions:
        is_test = condition.op == "in" or (condition.op, condition.name, len(condition.args)) == ("call", "exists", 1)
        rows = condition.args[-1].relation if is_test else None
        if not rows or len(rows.branches) > 1 or rows.groupings:
            conditions.append(condition)
            continue
        inner = _as_joins(rows.branches[0])
        tables += inner.tables
        conditions += inner.conditions
        if condition.op == "in":
            pairs = zip(condition.args[0].parts("list"), rows.named.values(), strict=False)
            conditions += [replace(condition, op="=", args=pair) for pair in pairs]
    return branch._replace(tables=tuple(tables), conditions=tuple(conditions))


def _other_columns(output: Output, keys: Relation, text: Text) -> Iterator[Finding]:
    """A key that the key query takes from another column of the flow's tables, such as the order's for its item's."""
    for name in output.key:
        ours, theirs = (rows.column(name) or Term("other") for rows in (output.rows, keys))
        tables = output.rows.tables | ours.tables
        if {ours.op, theirs.op} != {"column"} or not all(each.name for each in tables):
            continue
        [column] = theirs.columns
        same = frozenset(each for each in output.rows.tables if each.name in {one.name for one in column.tables})
        if same and not output.meets(frozenset({Column(column.name, same)}), ours.columns):
            message = _(
                "the key query takes {key} from {theirs}, and the flow from {ours}. Rows that still exist would be "
                "deleted; select the flow's own column.",
                key=name.upper(),
                theirs=_full_name(column),
                ours=_full_name(next(iter(ours.columns))),
            )
            yield text.warning(0, "sweep-filtered", message)


def _full_name(column: Column) -> str:
    return f"{next(iter(column.tables)).name}.{column.name}" if len(column.tables) == 1 else column.name


def _narrowings(output: Output, flows: Branch, keys: Branch, text: Text) -> Iterator[Finding]:
    """The tables, conditions and limits by which the key query leaves out rows that the flow loads."""
    tested = (column for each in flows.conditions if each.op not in ("is", "or") for column in each.columns)
    needed = set(flows.tables).union(*(column.tables for column in tested if len(column.tables) == 1))
    others = [each for each in keys.tables if each.name and not any(_is_same(each, one) for one in needed)]
    # Where the flow's tables are not known, only the conditions can be compared.
    if others and all(each.name for each in flows.tables):
        message = _(
            "the key query gives only the keys that {other} has, and the flow loads rows without it. They would be "
            "deleted; make it give all the keys that a Total run would.",
            other=others[0].name,
        )
        yield text.warning(max(text.content.casefold().find(others[0].name), 0), "sweep-filtered", message)
        return
    narrowing = (each for each in keys.conditions if not implied(each, flows.conditions))
    for term in [*(each for each in narrowing if not _asks_for_key(each, output)), *keys.limits]:
        message = _(
            "the key query is narrowed by '{text}'. Every row that it leaves out would be deleted; "
            "make it give all the keys that a Total run would.",
            text=term.text,
        )
        yield text.warning(term.start, "sweep-filtered", message)


def _names(branch: Branch) -> set[str]:
    return {each.name for each in branch.tables}


def _is_same(keys: Table, flows: Table) -> bool:
    """Whether the two are one table. The flow may read a view that is named after the table."""
    if keys.name == flows.name:
        return keys.schema == flows.schema or not (keys.schema and flows.schema)
    return bool(_VIEW.search(flows.name)) and keys.name.removesuffix("s") in flows.name


def _asks_for_key(condition: Term, output: Output) -> bool:
    """Whether it is `key IS NOT NULL`, which holds back no row that the table can have."""
    sources = {column.name for name in output.key if (term := output.rows.column(name)) for column in term.columns}
    test = condition.args[0] if condition.op == "not" else Term("other")
    return test.op == "is" and test.args[1].name == "null" and test.args[0].name in {*sources, *output.key}


def _is_filter(condition: Term, output: Output) -> bool:
    """Whether it filters rows, rather than joining tables or picking among the rows of a key."""
    is_join = condition.op == "=" and all(each.columns for each in condition.args)
    picks = any(each.op == "over" for each in condition.walk())
    return bool(condition.columns) and not (is_join or picks or _asks_for_key(condition, output))


def united(ref: Ref, flow: Flow, _all: ResourceSet) -> Iterator[Finding]:
    for node in flow.nodes.processors if flow.key_sweep else ():
        keys = {str(key) for each in flow.nodes.upstream([node]) if (key := each.options.get("Credential"))}
        if node.kind == "Union" and len(keys) > 1:
            message = _(
                "{id} unites the rows of {keys}, and the key query reads one database. "
                "The others' rows would be deleted.",
                id=node.id,
                keys=", ".join(sorted(keys)),
            )
            yield warning(ref, ("key_sweep",), "sweep-filtered", message)
