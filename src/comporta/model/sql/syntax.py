"""Reads the tokens of a query, in any dialect, into terms. What it cannot read becomes an `other` term.

Lint does this before every load, for databases that sqlglot does not know, and in less time than importing that takes.
"""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from comporta.model.sql.terms import COMPARISONS, Query, Select, Source, Term
from comporta.model.sql.tokens import CLOSERS, OPENS_QUERY, STRINGS, Token
from comporta.model.variables import placeholders

Run = list[int]
"""The indexes of tokens in a row. An opening bracket or a CASE stands for all up to its end."""

UNITS = {
    spelling: unit
    for unit, others in {
        "year": "yy yyyy y syyyy",
        "quarter": "qq q",
        "month": "mm m mon mons",
        "week": "wk ww iw isoweek iso_week",
        "day": "dd d ddd",
        "hour": "hh hh24 h",
        "minute": "mi n min",
        "second": "ss s sec",
        "millisecond": "ms",
        "microsecond": "mcs us",
    }.items()
    for spelling in (unit, unit + "s", *others.split())
}
_TAKES_UNIT = re.compile(r"(date|time|timestamp|datetime)_?(add|diff|part|name|trunc)|extract|(fir|la)st_day")
_BARE_CALLS = re.compile(
    r"CURRENT(_DATE|_TIME|_TIMESTAMP)?|LOCALTIME(STAMP)?|SYS(DATE|TIMESTAMP)|TODAY|NULL|TRUE|FALSE"
)
_TYPES = ("DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "DATETIME", "DATETIME2", "SMALLDATETIME", "D", "TS")
_TYPE_TAILS = ("WITH", "WITHOUT", "TIME", "ZONE", "PRECISION", "VARYING", "(", "[")
_LIMITS = ("LIMIT", "OFFSET", "FETCH", "ROWS")
_CLAUSES = ("SELECT", "FROM", "WHERE", "GROUP", "HAVING", "QUALIFY", "WINDOW", "ORDER", "FOR", "OPTION", "PLAN")
_JOIN_WORDS = ("INNER", "LEFT", "RIGHT", "FULL", "CROSS", "OUTER", "NATURAL", "ASOF", "SEMI", "ANTI")
_TESTS = ("IS", "IN", "LIKE", "ILIKE", "BETWEEN", "OVERLAPS", "!=", "<=>", "<@", "@>", *COMPARISONS)
_IN_NAMES = (".", "@", ":")
_RANGES = ("daterange", "tsrange", "tstzrange")
_LEVELS = (("||",), ("+", "-"), ("*", "/", "%"))


def read_query(sql: str, tokens: list[Token], computed: Mapping[str, Term]) -> Query | None:
    """The query that the tokens make; None for any other statement, such as a call of a procedure."""
    reader = _Reader(sql, tokens, computed)
    statements = [run for run in reader.split(reader.run(0, len(tokens)), (";",)) if run]
    return reader.query(statements[0]) if len(statements) == 1 and reader.is_query(statements[0]) else None


class _Reader:
    def __init__(self, sql: str, tokens: list[Token], computed: Mapping[str, Term]) -> None:
        self.sql, self.tokens, self.computed = sql, tokens, computed
        self.keys = [token.key for token in tokens]
        self.closing: dict[int, int] = {}
        self.windows: dict[str, int] = {}
        opened = []
        for index, key in enumerate(self.keys):
            if key in CLOSERS:
                opened.append(index)
                if self.keys[index - 1] == "AS" and self.keys[index + 1 : index + 2] in (["PARTITION"], ["ORDER"]):
                    self.windows[tokens[index - 2].bare] = index
            elif opened and key == CLOSERS[self.keys[opened[-1]]]:
                self.closing[opened.pop()] = index

    def run(self, index: int, end: int) -> Run:
        found = []
        while index < end:
            found.append(index)
            index = self.closing.get(index, index) + 1
        return found

    def inside(self, index: int) -> Run:
        return self.run(index + 1, self.closing.get(index, index))

    def key(self, run: Run, place: int = 0) -> str:
        return self.keys[run[place]] if -len(run) <= place < len(run) else ""

    def find(self, run: Run, keys: Container[str]) -> list[int]:
        return [place for place, index in enumerate(run) if self.keys[index] in keys]

    def split(self, run: Run, keys: Container[str]) -> list[Run]:
        return _cut(run, self.find(run, keys))

    def names(self, index: int) -> tuple[str, ...]:
        return tuple(self.tokens[run[0]].bare for run in self.split(self.inside(index), (",",)) if run)

    def is_name(self, run: Run, place: int) -> bool:
        return -len(run) <= place < len(run) and self.tokens[run[place]].kind in ("word", "name")

    def make(self, run: Run, op: str, name: str = "", *args: Term, **more: Any) -> Term:
        if not run:
            return Term(op, name, args, self.sql)
        start, end = self.tokens[run[0]].start, self.tokens[self.closing.get(run[-1], run[-1])].end
        return Term(op, name, args, self.sql, start, end, **more)

    # Queries

    def is_query(self, run: Run) -> bool:
        if self.key(run) == "(" and self.key(run, 1) in ("", "UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT"):
            return self.is_query(self.inside(run[0])) and (len(run) == 1 or bool(self.key(run, 1)))
        return self.key(run) in OPENS_QUERY

    def query(self, run: Run) -> Query:
        ctes = []
        while self.key(run) in ("WITH", ",") and (marks := self.find(run, ("AS",))):
            head, rest = run[1 + (self.key(run, 1) == "RECURSIVE") : marks[0]], run[marks[0] :]
            if not (head and (bodies := self.find(rest, ("(",)))):
                break
            names = self.names(head[1]) if self.key(head, 1) == "(" else ()
            ctes.append(Source(self.term([rest[bodies[0]]]), self.tokens[head[0]].bare, names))
            run = rest[bodies[0] + 1 :]
        marks = [at for at in self.find(run, ("UNION", "EXCEPT", "INTERSECT", "MINUS")) if self.key(run, at - 1) != "*"]
        query = Query(ctes, [])
        for operator, part in zip(["UNION", *(self.key(run, at) for at in marks)], _cut(run, marks), strict=True):
            while self.key(part) in ("ALL", "DISTINCT", "BY", "NAME"):
                query.by_name |= self.key(part) == "NAME"
                part = part[1:]
            (query.branches if operator == "UNION" else query.subtracted).append(self.select(part))
        return query

    def select(self, run: Run) -> Select:
        marks = [at for at in self.find(run, _CLAUSES + _LIMITS) if self.opens_clause(run, at)]
        select, (head, *parts) = Select(), _cut(run, marks)
        if self.key(head) == "VALUES":
            # Only a single row has one value for each column, as a query's parameters do.
            if len(head) == 2:
                select.items = [("", each) for each in self.terms(self.inside(head[1]))]
            else:
                select.sources = [Source(self.make(head, "other"))]
        elif head:
            select.sources = self.sources(head[self.key(head) == "TABLE" :])
        for at, part in zip(marks, parts, strict=True):
            key = self.key(run, at)
            if key == "SELECT":
                self.items(part, select)
            elif key == "FROM":
                select.sources = self.sources(part)
                for place in self.find(part, ("TABLESAMPLE",)):
                    select.clauses["LIMIT"] = [self.make(part[place : place + 3], "other")]
            elif key in _LIMITS:
                if self.key(part) != "ALL" and self.sql[self.tokens[run[at]].end :].split()[:1] != ["0"]:
                    select.clauses["LIMIT"] = [self.make([run[at], *part], "other")]
            else:
                select.clauses[key] = self.terms(part[self.key(part) == "BY" :])
        select.items = select.items or [("", Term("star"))]
        return select

    def opens_clause(self, run: Run, at: int) -> bool:
        key, following = self.key(run, at), self.tokens[run[min(at + 1, len(run) - 1)]]
        if key in _LIMITS:
            is_count = following.kind in ("number", "variable") or following.key in ("FIRST", "NEXT", "(", "ALL")
            return at > 1 and is_count
        if key in ("GROUP", "ORDER"):
            return following.key == "BY"
        if key in ("WINDOW", "OPTION", "PLAN"):
            return self.key(run, at + 2) == "AS" if key == "WINDOW" else following.key in ("(", "JOIN", "SORT")
        return not (key == "FROM" and self.key(run, at - 1) == "DISTINCT" and self.key(run, at - 2) in ("IS", "NOT"))

    def items(self, run: Run, select: Select) -> None:
        while len(run) > 1:
            if self.key(run) == "DISTINCT" and self.key(run, 1) == "ON" and len(run) > 2:
                select.clauses["DISTINCT"], run = self.terms(self.inside(run[2])), run[3:]
            elif self.key(run) in ("DISTINCT", "ALL", "PERCENT", "WITH", "TIES", "STRAIGHT_JOIN"):
                run = run[1:]
            elif self.key(run) in ("TOP", "FIRST", "SKIP") and self.is_count(run):
                if (self.tokens[run[1]].text, self.key(run, 2)) != ("100", "PERCENT"):
                    select.clauses["LIMIT"] = [self.make(run[:2], "other")]
                run = run[2:]
            else:
                break
        for item in filter(None, self.split(run, (",",))):
            stars = [at for at in self.find(item, ("*",)) if at == 0 or self.key(item, at - 1) == "."]
            if not stars:
                select.items.append(self.item(item))
                continue
            qualifier = self.tokens[item[stars[0] - 2]].bare if stars[0] > 1 else ""
            select.items.append(("", self.make(item, "star", qualifier=qualifier)))
            for word, index in pairwise(item[stars[0] :]):
                listed = self.split(self.inside(index), (",",)) if self.keys[index] == "(" else [[index]]
                if self.keys[word] in ("REPLACE", "RENAME"):
                    select.items += map(self.item, filter(None, listed))
                elif self.keys[word] in ("EXCLUDE", "EXCEPT"):
                    select.clauses.setdefault("EXCLUDE", []).extend(map(self.term, listed))

    def is_count(self, run: Run) -> bool:
        """Whether TOP, FIRST or SKIP is followed by a count, rather than being a function."""
        if self.key(run, 1) == "(":
            return self.key(run) == "TOP" or any(self.tokens[at].kind == "number" for at in self.inside(run[1])[:1])
        return self.tokens[run[1]].kind in ("number", "variable")

    def item(self, run: Run) -> tuple[str, Term]:
        if len(run) > 2 and self.key(run, -2) == "AS":
            return self.tokens[run[-1]].bare.strip("'"), self.term(run[:-2])
        if len(run) > 2 and self.is_name(run, 0) and self.key(run, 1) in ("=", ":"):
            return self.tokens[run[0]].bare, self.term(run[2:])
        whole = self.term(run)
        if len(run) > 1 and self.key(run, -2) not in (".", "::") and self.tokens[run[-1]].kind != "variable":
            # The last word is an alias if the item cannot be read with it, and can without.
            is_word = self.is_name(run, -1) or self.tokens[run[-1]].kind in STRINGS
            if is_word and any(each.op == "other" and each.end == whole.end for each in whole.walk()):
                return self.tokens[run[-1]].bare.strip("'"), self.term(run[:-1])
        inner = whole.uncast()
        return inner.name if inner.op in ("column", "call") else "", whole

    def sources(self, run: Run) -> list[Source]:
        found: list[Source] = []
        join = "INNER"
        for part in self.split(run, (",", "JOIN", "APPLY", "STRAIGHT_JOIN")):
            words = []
            while self.key(part, -1) in _JOIN_WORDS:
                words.append(self.keys[part.pop()])
            head, *tails = self.split(part[self.key(part) in ("LATERAL", "ONLY") :], ("ON", "USING"))
            if head:
                nested = self.key(head) == "(" and self.find(self.inside(head[0]), ("JOIN",))
                is_join = nested and not self.is_query(self.inside(head[0]))
                first, *others = self.sources(self.inside(head[0])) if is_join else [self.source(head)]
                first.join = join
                found += [first, *others]
                if tails and tails[0] and self.find(part, ("USING",)):
                    first.using = self.names(tails[0][0])
                elif tails:
                    found[-1].on = self.make(part, "and", "", *filter(None, [found[-1].on]), *map(self.term, tails))
            outer = [word for word in ("LEFT", "RIGHT", "FULL", "ANTI", "OUTER") if word in words]
            join = "INNER" if not outer else outer[0] if outer[0] in ("RIGHT", "FULL") else "LEFT"
        return found

    def source(self, run: Run) -> Source:
        size = 1
        while size < len(run) and (self.key(run, size) in _IN_NAMES or self.key(run, size - 1) in _IN_NAMES):
            size += 1
        # What follows a table's name in brackets may be a hint, as in `t (NOLOCK)`.
        size += self.key(run, size) == "(" and self.key(self.inside(run[size])) != "NOLOCK"
        term, rest = self.term(run[:size]), run[size + (self.key(run, size) == "AS") :]
        if self.is_name(rest, 0) and self.key(rest) not in ("WITH", "USE", "FORCE", "TABLESAMPLE"):
            names = self.names(rest[1]) if self.key(rest, 1) == "(" and term.op != "column" else ()
            return Source(term, self.tokens[rest[0]].bare, names)
        return Source(term, term.name)

    # Expressions

    def terms(self, run: Run) -> list[Term]:
        return [self.ordered(part) for part in self.split(run, (",",)) if part]

    def ordered(self, run: Run) -> Term:
        run = run[:-2] if self.key(run, -2) == "NULLS" else run
        if self.key(run, -1) == "DESC":
            return self.make(run, "desc", "", self.term(run[:-1]))
        return self.term(run[:-1] if self.key(run, -1) == "ASC" else run)

    def term(self, run: Run) -> Term:
        if len(run) <= 1 or (len(run) == 3 and self.key(run, 1) == "."):
            return self.operand(run)
        if len(parts := self.split(run, ("OR",))) > 1:
            return self.make(run, "or", "", *map(self.term, parts))
        words = self.find(run, ("BETWEEN", "AND"))
        pairs = pairwise([*words[:1], *words])
        if ands := [at for before, at in pairs if "BETWEEN" not in (self.key(run, before), self.key(run, at))]:
            return self.make(run, "and", "", *map(self.term, _cut(run, ands)))
        if self.key(run) == "NOT":
            return self.make(run, "not", "", self.term(run[1:]))
        if self.tokens[run[-1]].kind == "variable" and self.ends_operand(run, -2) and self.find(run, _TESTS):
            # As in `x > 1 {MORE}`, where a Configurator writes further conditions.
            return self.make(run, "and", "", self.term(run[:-1]), self.term(run[-1:]))
        if tests := self.find(run, _TESTS):
            return self.test(run, tests[0])
        return self.arithmetic(run, 0)

    def test(self, run: Run, at: int) -> Term:
        key, before, after = self.key(run, at), run[:at], run[at + 1 :]
        negated = self.key(before, -1) == "NOT" or (key == "IS" and self.key(after) == "NOT")
        left = self.term(before[: -1 if self.key(before, -1) == "NOT" else None])
        if key == "BETWEEN" and len(ends := self.split(after[self.key(after) == "SYMMETRIC" :], ("AND",))) == 2:
            low, high = map(self.term, ends)
            found = self.between(run, left, (">=", low), ("<=", high))
        elif key == "IS" and self.key(after, negated) == "DISTINCT":
            found = self.make(run, "distinct", "", left, self.term(after[negated + 2 :]))
        else:
            op = {"!=": "<>", "<=>": "="}.get(key, key.lower())
            found = self.make(run, op, "", left, self.term(after[key == "IS" and negated :]))
            found = self.in_range(run, found) or _as_membership(found)
        return self.make(run, "not", "", found) if negated else found

    def in_range(self, run: Run, test: Term) -> Term | None:
        """A test against a range or a period, as its two comparisons."""
        subject, span = test.args[::-1] if test.op == "@>" else test.args
        if test.op == "overlaps" and len(subject.args) == len(span.args) == 2:
            if subject.args[0].text != subject.args[1].text or not span.args[1].variables:
                return None
            subject = subject.args[0]
        elif test.op not in ("<@", "@>") or span.op != "call" or span.name not in _RANGES or len(span.args) < 2:
            return None
        ends = span.args[2].name if len(span.args) > 2 else "[)"
        if span.name == "daterange":
            subject = self.make(run, "cast", "date", subject)
        low, high = ">=" if ends.startswith("[") else ">", "<=" if ends.endswith("]") else "<"
        return self.between(run, subject, (low, span.args[0]), (high, span.args[1]))

    def between(self, run: Run, subject: Term, *ends: tuple[str, Term]) -> Term:
        return self.make(run, "and", "", *(self.make(run, op, "between", subject, end) for op, end in ends))

    def ends_operand(self, run: Run, at: int) -> bool:
        token = self.tokens[run[at]]
        is_value = token.kind != "symbol" and token.key not in ("INTERVAL", "AND", *_TESTS)
        return is_value or token.key in ("(", "[", "{")

    def arithmetic(self, run: Run, level: int) -> Term:
        if level == len(_LEVELS):
            return self.operand(run)
        marks = [at for at in self.find(run, _LEVELS[level]) if at and self.ends_operand(run, at - 1)]
        if self.key(run) == "INTERVAL" and self.is_name(run, 1) and self.unit(run, -1):
            # MySQL: INTERVAL day(x) - 1 DAY.
            marks = []
        found, *others = (self.arithmetic(part, level + 1) for part in _cut(run, marks))
        for at, other, end in zip(marks, others, [*marks[1:], len(run)], strict=False):
            found = self.make(run[:end], self.key(run, at), "", found, other)
        return found

    def operand(self, run: Run) -> Term:
        if self.key(run) in ("-", "+") and len(run) > 1:
            return self.make(run, self.key(run), "", Term("number", "0"), self.operand(run[1:]))
        if not run:
            return self.make(run, "other")
        found, size = self.primary(run)
        while size < len(run):
            key = self.key(run, size)
            if key == "::" and size + 1 < len(run):
                type, size = self.tokens[run[size + 1]].bare, size + 2
                while self.key(run, size) in _TYPE_TAILS:
                    size += 1
                found = self.cast(run[:size], type, found)
            elif key == "AT" and self.key(run, size + 2) == "ZONE" and size + 3 < len(run):
                zone, length = self.primary(run[size + 3 :])
                size += 3 + length
                found = self.in_zone(run[:size], found, zone)
            elif key == "COLLATE" or (key == "(" and [self.keys[at] for at in self.inside(run[size])] == ["+"]):
                size += 1 + (key == "COLLATE")
            elif (unit := self.unit(run, size + (key == "UNITS"))) and (key == "UNITS" or found.op == "number"):
                size += 1 + (key == "UNITS")
                found = self.make(run[:size], "interval", unit, found)
            else:
                rest = (at for at in run[size:] if self.tokens[at].kind != "symbol" or at in self.closing)
                return self.make(run, "other", "", found, *(self.primary([at])[0] for at in rest))
        return found

    def unit(self, run: Run, at: int) -> str:
        """The unit of time at that place, if it is spelt out: a short one may be an alias."""
        word = self.key(run, at).lower().removesuffix("s")
        return word if UNITS.get(word) == word else ""

    def cast(self, run: Run, type: str, term: Term) -> Term:
        return self.make(run, "cast", type, self.as_clock(term))

    def in_zone(self, run: Run, term: Term, zone: Term) -> Term:
        return self.make(run, "cast", "zone", term, qualifier=zone.name)

    def as_clock(self, term: Term) -> Term:
        is_clock = term.op == "text" and term.name.lower() in ("now", "today")
        return replace(term, op="call", name=term.name.lower()) if is_clock else term

    def primary(self, run: Run) -> tuple[Term, int]:
        """The term at the start, and how much of `run` it takes."""
        token, one = self.tokens[run[0]], run[:1]
        if token.kind in STRINGS or token.kind == "variable":
            names = frozenset(place.name for place in placeholders(token.text))
            content = re.sub(r"""\A(?:\w*['"]|\$\w*\$)|(?:['"]|\$\w*\$)\Z""", "", token.text)
            if made := [self.computed[name] for name in names if name in self.computed]:
                return self.make(one, "other", content, *made, variables=names), 1
            return self.make(one, "text" if token.kind in STRINGS else "variable", content, variables=names), 1
        if token.kind == "number":
            return self.make(one, "number", token.text), 1
        if run[0] in self.closing:
            return self.bracketed(run[0]), 1
        if not self.is_name(run, 0):
            return self.make(one, "other", token.text), 1
        if token.key in _TYPES and len(run) > 1 and self.key(run, 1) != "(":
            literal = next((at for at in range(1, len(run)) if self.key(run, at) not in _TYPE_TAILS), 0)
            if self.tokens[run[literal]].kind in STRINGS:
                type = {"D": "date", "TS": "timestamp"}.get(token.key, token.bare)
                return self.cast(run[: literal + 1], type, self.primary(run[literal:])[0]), literal + 1
        if token.key == "INTERVAL" and len(run) > 1:
            size = next((at for at in range(2, len(run)) if self.key(run, at) != "(" and self.unit(run, at)), 2)
            size = 2 if self.tokens[run[1]].kind in STRINGS else size
            unit = self.unit(run, size)
            return self.make(run[: size + bool(unit)], "interval", unit, self.term(run[1:size])), size + bool(unit)
        size = 1
        while self.key(run, size) == "." and self.is_name(run, size + 1):
            size += 2
        name = self.tokens[run[size - 1]].bare
        if self.key(run, size) == "(" and self.key(self.inside(run[size]), -1) != "+":
            return self.call(run, name, size)
        if _BARE_CALLS.fullmatch(token.key) and size == 1:
            # Informix: CURRENT YEAR TO SECOND.
            size = 4 if self.key(run, 2) == "TO" else 1
            return self.make(run[:size], "call", name), size
        qualifier = self.tokens[run[size - 3]].bare if size > 1 else ""
        return self.make(run[:size], "column", name, qualifier=qualifier), size

    def bracketed(self, index: int) -> Term:
        inside, one = self.inside(index), [index]
        if self.keys[index] == "CASE":
            parts = filter(None, self.split(inside, ("WHEN", "THEN", "ELSE")))
            return self.make(one, "case", "", *map(self.term, parts))
        if self.is_query(inside):
            return self.make(one, "query", query=self.query(inside))
        found = self.terms(inside[self.key(inside) == "FN" :])
        if len(found) != 1 or self.keys[index] == "[":
            return self.make(one, "list", "", *found)
        if found[0].op not in COMPARISONS:
            # The brackets belong to an operand's text.
            found[0].start, found[0].end = self.tokens[index].start, self.tokens[self.closing[index]].end
        return found[0]

    def call(self, run: Run, name: str, at: int) -> tuple[Term, int]:
        inside, size = self.inside(run[at]), at + 1
        if self.is_query(inside):
            return self.make(run[:size], "call", name, self.bracketed(run[at])), size
        if name.endswith("cast") and len(parts := self.split(inside, ("AS",))) == 2 and parts[1]:
            return self.cast(run[:size], self.tokens[parts[1][0]].bare, self.term(parts[0])), size
        inside = inside[self.key(inside) in ("DISTINCT", "ALL", "OF") :]
        parts = list(filter(None, self.split(inside, (",", "FROM", "FOR", "TO", "ORDER", "BY", "SEPARATOR", "USING"))))
        if name in ("convert", "try_convert") and len(parts) > 1:
            if len(parts) == 2 and self.key(parts[1]) in (*_TYPES[:-2], "CHAR", "SIGNED", "DECIMAL"):
                parts.reverse()
            type, (value, *style) = self.tokens[parts[0][0]], map(self.term, parts[1:])
            if "CHAR" not in type.key or not style:
                return self.cast(run[:size], type.bare, value), size
            width = self.terms(self.inside(parts[0][1])) if len(parts[0]) > 1 else []
            return self.make(run[:size], "call", "convert", value, *style, *width), size
        args = [self.ordered(part) for part in parts]
        if (name, len(args)) == ("timezone", 2):
            return self.in_zone(run[:size], args[1], args[0]), size
        if (name, len(args)) == ("convert_tz", 3):
            return self.in_zone(run[:size], self.in_zone(run[:size], args[0], args[1]), args[2]), size
        if name in ("date", "datetime", "strftime"):
            args = list(map(self.as_clock, args))
        if name == "extend":
            args = args[:1] + [replace(each, op="text") for each in args[1:]]
        elif _TAKES_UNIT.fullmatch(name) and (place := _unit_among(name, args)) is not None:
            args[place] = replace(args[place], op="text")
        if (name, args) in (("unix_timestamp", []), ("age", args[:1])):
            args.append(Term("call", "now"))
        while self.key(run, size) in ("FILTER", "WITHIN", "KEEP", "IGNORE", "RESPECT") and size + 1 < len(run):
            if self.key(run, size) == "FILTER":
                args.append(self.term(self.inside(run[size + 1])[1:]))
            size += 3 if self.key(run, size) == "WITHIN" else 2
        found = self.make(run[:size], "call", name, *args)
        if self.key(run, size) == "OVER" and size + 1 < len(run):
            return self.over(run[: size + 2], found), size + 2
        return found, size

    def over(self, run: Run, call: Term) -> Term:
        """A window function, with the call, the partition and the order as arguments. A sized frame names it."""
        inside = self.inside(self.windows.get(self.tokens[run[-1]].bare, run[-1]))
        if inside and self.tokens[inside[0]].bare in self.windows:
            inside = self.inside(self.windows[self.tokens[inside[0]].bare]) + inside[1:]
        marks = self.find(inside, ("PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS"))
        parts = {self.key(inside, at): part[1:] for at, part in zip(marks, _cut(inside, marks)[1:], strict=True)}
        lists = (self.make(run, "list", "", *self.terms(parts.get(key, []))) for key in ("PARTITION", "ORDER"))
        sized = self.find(inside, ("PRECEDING",)) and not self.find(inside, ("UNBOUNDED",))
        return self.make(run, "over", "sized" if sized else "", call, *lists)


def _as_membership(test: Term) -> Term:
    """`x = ANY(ARRAY[…])` and `x = ANY(SELECT …)` are IN."""
    left, right = test.args
    if test.op != "=" or (right.op, right.name, len(right.args)) != ("call", "any", 1):
        return test
    among = right.args[0]
    if among.op == "other" and [each.name for each in among.args] == ["array", ""]:
        among = among.args[1]
    return replace(test, op="in", args=(left, among)) if among.op in ("list", "query") else test


def _unit_among(function: str, args: list[Term]) -> int | None:
    """The place of the bare word that is a unit of time, and no column."""
    if len(args) < 2 or (function, len(args)) == ("datediff", 2):
        return None
    if any(each.op == "interval" or (each.op == "text" and each.name.lower() in UNITS) for each in args):
        return None
    # BigQuery, whose functions have an underscore, puts it last.
    place = -1 if "_" in function and function not in ("first_day", "date_part") else 0
    is_unit = args[place].name in UNITS or function in ("extract", "datepart")
    return place if args[place].op == "column" and is_unit else None


def _cut(run: Run, places: list[int]) -> list[Run]:
    return [run[start + 1 : end] for start, end in pairwise([-1, *places, len(run)])]
