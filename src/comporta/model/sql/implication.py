"""Whether one query's conditions hold every row that another's do, however each is spelt."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from comporta.model.sql.terms import COMPARISONS, Term

Form = tuple[Any, ...]
"""A term without its tables' names, its casts, its layout, or an order that does not matter."""

_TRUE, _FALSE, _NULL = ("call", "true"), ("call", "false"), ("call", "null")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "in": "not in", "not in": "in"}
_SYNONYMS = {"nvl": "coalesce", "isnull": "coalesce", "ifnull": "coalesce"}


def implied(condition: Term, given: Iterable[Term]) -> bool:
    """Whether every row that meets all of `given` meets `condition`, as far as their texts tell."""
    return _follows(_test(condition), [_TRUE, *map(_test, given)])


def _follows(wanted: Form, given: list[Form]) -> bool:
    if wanted[0] == "and":
        return all(_follows(each, given) for each in wanted[1:])
    if wanted[0] == "or" and any(_follows(each, given) for each in wanted[1:]):
        return True
    if wanted[0] == "not in" and isinstance(wanted[2], frozenset) and len(wanted[2]) > 1:
        return all(_follows(("not in", wanted[1], frozenset({each})), given) for each in wanted[2])
    return any(_leads_to(each, wanted) for each in given)


def _leads_to(given: Form, wanted: Form) -> bool:
    if given == wanted:
        return True
    if given[0] in ("and", "or"):
        return (any if given[0] == "and" else all)(_follows(wanted, [each]) for each in given[1:])
    if given[0] not in (*_OPPOSITES, "=", "like"):
        return False
    if wanted[0] == "not" and wanted[1][0] == "is" and wanted[1][2] == _NULL:
        return wanted[1][1] in given[1:]
    if wanted[0] == "or" and given[0] == "in" and len(given[2]) > 1:
        return all(_follows(wanted, [("in", given[1], frozenset({each}))]) for each in given[2])
    return wanted[0] in _OPPOSITES and wanted[1] == given[1] and _within(given[0], given[2], wanted[0], wanted[2])


def _within(op: str, limit: Any, wanted: str, other: Any) -> bool:
    """Whether one test of a column against constants implies another."""
    if op == "in" and wanted in ("in", "not in"):
        return bool(limit <= other if wanted == "in" else not limit & other)
    if op == "in":
        return all(_within(wanted[0] + "=", each, wanted, other) for each in limit)
    if op == "not in" or wanted in ("in", "not in"):
        return op == wanted and other <= limit
    if op[0] != wanted[0] or limit[0] != other[0] or limit[0] not in ("number", "text"):
        return False
    return bool(len(op) == 1 or len(wanted) == 2 if limit == other else (limit > other) == (op[0] == ">"))


def _test(term: Term) -> Form:
    if term.op in ("and", "or"):
        return (term.op, *map(_test, term.args))
    if term.op == "not":
        inner = _test(term.args[0])
        if inner[0] == "in" and inner[2] in ({_TRUE}, {_FALSE}):
            return "in", inner[1], frozenset({_TRUE, _FALSE}) - inner[2]
        return (_OPPOSITES[inner[0]], *inner[1:]) if inner[0] in _OPPOSITES else ("not", inner)
    if term.op == "column":
        return "in", _form(term), frozenset({_TRUE})
    if term.op == "distinct" and not term.args[1].columns:
        return "or", ("is", _form(term.args[0]), _NULL), _test(replace(term, op="<>"))
    if term.op not in (*COMPARISONS, "in", "is"):
        return _form(term)
    (left, right), op = term.args, term.op
    if op in COMPARISONS and (bool(right.columns), repr(_form(right))) > (bool(left.columns), repr(_form(left))):
        left, right, op = right, left, COMPARISONS[op]
    if op == "=" and not left.columns and _form(left) == _form(right):
        return _TRUE
    values = frozenset(map(_form, right.parts("list")))
    if op in ("=", "<>", "in", "is") and all(map(_is_constant, values)):
        return _among(_form(left), values, op == "<>")
    if op == ">=" and (year := _year_of(left)) and re.fullmatch(r"\d{4}", right.name):
        return op, _form(year), ("text", f"{right.name}-01-01")
    return "=" if op == "in" else op, _form(left), _form(right)


def _among(subject: Form, values: frozenset[Form], negated: bool) -> Form:
    """The form of an IN. A column with a stand-in for null is tested as the column, or as null."""
    op = "not in" if negated else "in"
    if subject[:2] != ("call", "coalesce") or len(subject) != 4 or not _is_constant(subject[3]):
        return op, subject, values
    test = op, subject[2], values
    return ("or", ("is", subject[2], _NULL), test) if (subject[3] in values) != negated else test


def _is_constant(form: Form) -> bool:
    return form[0] in ("number", "text") or form in (_TRUE, _FALSE)


def _year_of(term: Term) -> Term | None:
    term = term.uncast()
    names = [term.name, *(each.name for each in term.args[:-1])]
    is_year = term.op == "call" and term.args and names in (["year"], ["extract", "year"], ["date_part", "year"])
    return term.args[-1] if is_year else None


def _form(term: Term) -> Form:
    term = term.uncast()
    if term.is_huge and term.op != "list":
        return "other", term.text
    if term.relation:
        tables = sorted(each.name for each in term.relation.tables)
        return "query", *tables, frozenset(map(_test, term.relation.conditions)), *map(_form, term.args)
    if term.op == "call" and term.name == "exists" and term.args:
        return "exists", *(each for each in _form(term.args[0]) if not isinstance(each, tuple))
    if term.op in ("number", "text") and term.name.replace(".", "", 1).isdecimal():
        return "number", float(term.name)
    if term.op == "text":
        # Fixed-width columns, as in Protheus, are compared without their padding.
        return "text", term.name.rstrip(" ")
    return term.op, _SYNONYMS.get(term.name, term.name), *map(_form, term.args)
