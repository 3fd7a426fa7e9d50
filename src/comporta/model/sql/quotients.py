"""Rewrites a DuckDB query so that a quotient of decimals is exact where it is cast or rounded.

DuckDB divides in doubles, so `round(1.01 / 2, 2)` may fall on either side of the half. Its `decimal_division` rounds
half to even, and refuses the 38-digit type of every sum. So the arithmetic under a rounding is done again in fractions
of 128-bit integers. Where that has no answer (a double, a zero divisor, an overflow), the expression as written gives
it. No expression changes its type.
"""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from comporta.model.sql.expressions import Part, as_operand, last_operation, parsed, shape, split, walk

# A lambda binds each argument once, and keeps aggregates out of TRY.
MACROS = """
CREATE OR REPLACE TEMP MACRO _of_text(t) AS
    {n: replace(t, '.', '')::HUGEINT, d: ('1' || repeat('0', strlen(split_part(t, '.', 2))))::HUGEINT};
CREATE OR REPLACE TEMP MACRO _fraction(x) AS list_transform([x::VARCHAR], lambda _t:
    TRY(_of_text(if(contains(_t, '.'), rtrim(_t, '0'), _t))))[1];
CREATE OR REPLACE TEMP MACRO _plus(x, y, way) AS list_transform([{a: x, b: y}], lambda _p: TRY({
    n: _p.a.n * (lcm(_p.a.d, _p.b.d) // _p.a.d) + way * _p.b.n * (lcm(_p.a.d, _p.b.d) // _p.b.d),
    d: lcm(_p.a.d, _p.b.d)}))[1];
CREATE OR REPLACE TEMP MACRO _times(x, y) AS list_transform([{a: x, b: y}], lambda _p:
    TRY({n: _p.a.n * _p.b.n, d: _p.a.d * _p.b.d}))[1];
CREATE OR REPLACE TEMP MACRO _over(x, y) AS list_transform([{a: x, b: y}], lambda _p: TRY({
    n: _p.a.n * (_p.b.d // gcd(_p.a.d, _p.b.d)) * sign(_p.b.n),
    d: nullif(abs(_p.b.n), 0) * (_p.a.d // gcd(_p.a.d, _p.b.d))}))[1];
CREATE OR REPLACE TEMP MACRO _decimal(x, shift, unit) AS list_transform([x], lambda _f: TRY((
    (_f.n // _f.d * shift + _f.n % _f.d * shift // _f.d) * 10 + sign(_f.n % _f.d * shift % _f.d)
    )::DECIMAL(38, 0) * unit))[1];
CREATE OR REPLACE TEMP MACRO _is_close(x, turn) AS abs(x - turn - round(x - turn)) <= abs(x) * 1e-13;
CREATE OR REPLACE TEMP MACRO _near(x, rough) AS list_transform([{a: x, b: rough::DOUBLE}], lambda _p:
    if(isfinite(_p.b) AND abs(_p.a::DOUBLE - _p.b) <= 1e-3 * greatest(1, abs(_p.b)), _p.a, NULL))[1];
CREATE OR REPLACE TEMP MACRO _restored(x) AS list_transform([x], lambda _x: TRY_CAST(
    if(typeof(_x) = 'DOUBLE' AND abs(_x::DOUBLE) < 1e12, printf('%.15g', _x::DOUBLE), _x::VARCHAR)
    AS DECIMAL(34, 18)))[1]
"""
_ROUNDINGS = frozenset({"ROUND", "ROUND_EVEN", "ROUNDBANKERS", "TRUNC", "FLOOR", "CEIL", "CEILING"})
_AVERAGES = frozenset({"AVG", "MEAN"})
_CARRIERS = frozenset(
    {"SUM", "MIN", "MAX", "ANY_VALUE", "FIRST", "LAST", "FIRST_VALUE", "LAST_VALUE"}
    | {"COALESCE", "IFNULL", "NULLIF", "IF", "ABS", "GREATEST", "LEAST"}
)
"""Functions that give decimals when their arguments are decimals."""
_INTEGER = re.compile(r"U?(?:TINY|SMALL|BIG|HUGE)?INT(?:EGER|\d*)|LONG|SHORT|SIGNED")
_CARRIED_PLACES = 18
_MOST_PLACES = 35
_OPERATIONS = {"+": "_plus({}, {}, 1)", "-": "_plus({}, {}, -1)", "*": "_times({}, {})", "/": "_over({}, {})"}


class _Fraction(NamedTuple):
    sql: str
    operands: tuple[str, ...]
    """Each must be a decimal or an integer."""
    carried: bool = False
    """It holds a quotient that had to be cut to `_CARRIED_PLACES`, as under `sum`."""
    single: bool = False
    """It is one operand over another."""


class _Rounding(NamedTuple):
    value: Sequence[Part]
    places: int
    before: str
    after: str
    """The text around another value that is to be rounded in the same way."""
    turn: float | None = 0.5
    """Where, between two results, it turns from one to the other; None if that is not at `places`."""
    unsized: bool = False
    """A cast to NUMERIC with no size, which is how PostgreSQL's users make way for `round`."""

    def of(self, value: str) -> str:
        return self.before + value + self.after


class Quotients:
    """One query's roundings of quotients. `sites` has the place of each in the text."""

    def __init__(self, sql: str) -> None:
        self._sql = sql
        self._tree = parsed(sql)
        self._chosen: Container[int] | None = None
        self.sites: set[int] = set()
        # A subquery may divide, and leave the rounding to the query around it.
        self._names: set[str] = set()
        self._feeding: dict[int, Sequence[Part]] = {}
        columns = self._named_columns()
        while more := {name for name, value in columns if self._fraction(value)} - self._names:
            self._names |= more
        roundings = filter(None, (self._rounding(part.parts) for part in walk(self._tree) if part.kind == "operand"))
        rounded = {part.key for rounding in roundings for part in walk(rounding.value)}
        while more := {part.key for name, value in columns if name in rounded for part in walk(value)} - rounded:
            rounded |= more
        self._feeding = {value[0].start: value for name, value in columns if name in rounded & self._names}
        self.sites.clear()
        self.rewritten()

    def rewritten(self, sites: Container[int] | None = None) -> str:
        """The query with all the sites made exact, or only these. It needs `MACROS`."""
        self._chosen = sites
        return self._text(self._tree)

    def _named_columns(self) -> list[tuple[str, Sequence[Part]]]:
        found: list[tuple[str, Sequence[Part]]] = []
        for parts in [self._tree, *(part.parts for part in walk(self._tree) if part.kind == "(")]:
            if not any(part.key == "SELECT" for part in parts):
                continue
            for _key, item in split(parts, lambda part: part.key == "," or (part.kind == "k" and part.key != "AS")):
                if named := re.fullmatch(r"([-+*/x]*x)k?x", shape(item)):
                    found.append((item[-1].parts[-1].key, item[: named.end(1)]))
        return found

    def _text(self, parts: Sequence[Part], whole: bool = False) -> str:
        """The parts as written, with their sites made exact. `whole` skips the site of the column that they are."""
        pieces, at = [], 0
        while at < len(parts):
            part = parts[at]
            pieces.append(self._sql[parts[at - 1].end : part.start] if at else "")
            column = self._feeding.get(part.start, ())
            if not whole and column and tuple(column) == tuple(parts[at : at + len(column)]):
                pieces.append(self._column(column))
                at += len(column)
                continue
            pieces.append(self._operand(part.parts) if part.kind == "operand" else self._around(part))
            at += 1
        return "".join(pieces)

    def _around(self, part: Part) -> str:
        if not part.parts:
            return self._sql[part.start : part.end]
        opening, closing = self._sql[part.start : part.parts[0].start], self._sql[part.parts[-1].end : part.end]
        return opening + self._text(part.parts) + closing

    def _operand(self, parts: Sequence[Part]) -> str:
        last = max((at for at, part in enumerate(parts) if part.kind == ":"), default=0)
        written = self._operand(parts[:last]) + self._text(parts[last:]) if last else self._text(parts)
        rounding = self._rounding(parts)
        if not rounding or not (fraction := self._fraction(rounding.value)) or not self._takes(parts[-1].start):
            return written
        exact = self._rounded(fraction, rounding)
        is_cast, whole = rounding.before.startswith("TRY_CAST"), not rounding.places and not fraction.carried
        if not is_cast:
            exact = f"cast_to_type({exact}::VARCHAR, {written})"
        # Doubles are much faster. They tell the whole part of one integer over another, and any quotient that is
        # not close to a turn. Integers that are cast to an integer keep DuckDB's halves, which go to even.
        applies = _are_exact(fraction, needs_decimal=whole and (fraction.single or is_cast))
        if fraction.single and rounding.turn is not None:
            rough = self._text(rounding.value, whole=True)
            applies += f" AND _is_close(({rough}) * 1e{rounding.places}, {rounding.turn})"
        return f"coalesce(if({applies}, {exact}, NULL), {written})"

    def _column(self, parts: Sequence[Part]) -> str:
        """A column as the double nearest to its exact value, so that `_restored` finds its digits again."""
        written = self._text(parts, whole=True)
        if not (fraction := self._fraction(parts)) or not self._takes(parts[0].start):
            return written
        exact = f"cast_to_type(_near({_decimal(fraction, _CARRIED_PLACES)}, {written})::VARCHAR, {written})"
        return f"coalesce(if({_are_exact(fraction)} AND abs({written}) > 0.001, {exact}, NULL), {written})"

    def _takes(self, site: int) -> bool:
        self.sites.add(site)
        return self._chosen is None or site in self._chosen

    def _rounded(self, fraction: _Fraction, rounding: _Rounding) -> str:
        if not fraction.carried:
            return rounding.of(_decimal(fraction, rounding.places))
        # A carried value is null where the double is infinite, and `sum` or `coalesce` would hide that.
        value = f"_near({_decimal(fraction, max(rounding.places, 12))}, {self._text(rounding.value, whole=True)})"
        # Three thirds, each cut, make a whole again.
        return rounding.of(f"round({value}, 12)" if rounding.places <= 4 else value)

    def _rounding(self, parts: Sequence[Part]) -> _Rounding | None:
        letters = shape(parts)
        if cast := re.search(r":w\(?$", letters):
            return self._cast([as_operand(parts[: cast.start()])], parts[cast.start() + 1 :])
        if letters.endswith(".w(") and letters != "w.w(":
            # As in (a / b).round(2), which is round((a / b), 2).
            given = parts[-1].parts
            name, inner = parts[-2].key, (as_operand(parts[:-3]), *([Part(",", ",", 0, 0)] if given else []), *given)
        elif letters == "w(":
            name, inner = parts[0].key, parts[1].parts
        else:
            return None
        if name in ("CAST", "TRY_CAST") and shape(inner).endswith("kx"):
            return self._cast(inner[:-2], inner[-1].parts)
        if name not in _ROUNDINGS:
            return None
        (_key, value), *rest = split(inner, lambda part: part.key == ",")
        digits = self._text(rest[0][1]) if rest else ""
        if not re.fullmatch(r"(-?[0-9]+)?", digits):
            # DuckDB rounds a decimal only to a constant number of places.
            cases = " ".join(f"WHEN {count} THEN {name}(_r.x, {count})::VARCHAR" for count in range(9))
            after = f", places: {digits}}}], lambda _r: CASE _r.places {cases} END)[1]"
            return _Rounding(value, 8, "list_transform([{x: ", after, None)
        places = int(digits or 0)
        turn = None if places < 0 else 0.5 if name.startswith("ROUND") else 0
        after = f", {digits})" if digits else ")"
        return _Rounding(value, max(0, places), f"{name}(", after, turn) if places <= _MOST_PLACES else None

    def _cast(self, value: Sequence[Part], parts: Sequence[Part]) -> _Rounding | None:
        type = "".join(self._sql[parts[0].start : parts[-1].end].upper().split())
        decimal = re.fullmatch(r"(?:DEC|DECIMAL|NUMERIC)(\([0-9]+(?:,([0-9]+))?\))?", type)
        if not decimal and not _INTEGER.fullmatch(type):
            return None
        unsized = bool(decimal and not decimal[1])
        places = 3 if unsized else int(decimal[2] or 0) if decimal else 0
        return _Rounding(value, places, "TRY_CAST(", f" AS {type})", 0.5, unsized) if places <= _MOST_PLACES else None

    def _fraction(self, parts: Sequence[Part]) -> _Fraction | None:
        """The value as an exact fraction. None if it holds no quotient."""
        if (at := last_operation(parts)) is not None:
            left, right = self._fraction(parts[:at]), self._fraction(parts[at + 1 :])
            if not (left or right or parts[at].key == "/"):
                return None
            one, other = left or self._leaf(parts[:at]), right or self._leaf(parts[at + 1 :])
            sql = _OPERATIONS[parts[at].key].format(one.sql, other.sql)
            return _Fraction(sql, one.operands + other.operands, one.carried or other.carried, not (left or right))
        if re.fullmatch(r"[-+]+x", shape(parts)) and (inner := self._fraction(parts[1:])):
            return inner._replace(sql=_OPERATIONS[parts[0].key].format("_fraction(0)", inner.sql))
        return self._of_operand(parts[0].parts) if shape(parts) == "x" else None

    def _of_operand(self, parts: Sequence[Part]) -> _Fraction | None:
        letters = shape(parts)
        if letters == "(":
            return self._fraction(parts[0].parts)
        if re.fullmatch(r"(w\.)*w", letters) and parts[-1].key in self._names:
            return _Fraction(f"_fraction(_restored({self._text(parts)}))", (), carried=True)
        if rounding := self._rounding(parts):
            inner = self._fraction(rounding.value)
            if not inner or rounding.unsized:
                return inner
            return _Fraction(f"_fraction({self._rounded(inner, rounding)})", inner.operands)
        if letters == "C":
            runs = split(parts[0].parts, lambda part: part.key in ("WHEN", "THEN", "ELSE"))
            branches = self._carried(runs, [key in ("THEN", "ELSE") for key, _run in runs])
            return _Fraction(f"_fraction(CASE {branches} END)", (), carried=True) if branches else None
        if not re.fullmatch(r"w\((F\()?(O.)?", letters) or parts[0].key not in _CARRIERS | _AVERAGES:
            return None
        name, given, clauses = parts[0].key, parts[1].parts, self._text(parts[2:])
        runs = split(given, lambda part: part.key in (",", "DISTINCT"))
        carried = self._carried(runs, [bool(run) and (name, key) != ("IF", "") for key, run in runs])
        if name not in _AVERAGES:
            return _Fraction(f"_fraction({name}({carried}) {clauses})", (), carried=True) if carried else None
        total, count = (f"{each}({carried or self._text(given)}) {clauses}" for each in ("sum", "count"))
        return _Fraction(f"_over(_fraction({total}), _fraction({count}))", (total, count), bool(carried))

    def _carried(self, runs: list[tuple[str, tuple[Part, ...]]], values: list[bool]) -> str | None:
        """The runs again, with the values among them as decimals of one type. None if none holds a quotient."""
        fractions = [self._fraction(run) if value else None for (_key, run), value in zip(runs, values, strict=True)]
        if not any(fractions):
            return None
        pieces = []
        for (key, run), value, fraction in zip(runs, values, fractions, strict=True):
            text = self._text(run)
            if value:
                text = f"TRY_CAST({text} AS DECIMAL(34, {_CARRIED_PLACES}))"
            if fraction:
                exact = f"TRY_CAST({_decimal(fraction, _CARRIED_PLACES)} AS DECIMAL(34, {_CARRIED_PLACES}))"
                text = f"coalesce(if({_are_exact(fraction)}, {exact}, NULL), {text})"
            pieces += [key, text]
        return " ".join(pieces)

    def _leaf(self, parts: Sequence[Part]) -> _Fraction:
        text = self._text(parts, whole=True)
        return _Fraction(f"_fraction({text})", (text,))


def _decimal(fraction: _Fraction, places: int) -> str:
    """The fraction as a decimal that rounds as it does: one more place, then a digit that says if more followed."""
    return f"_decimal({fraction.sql}, {10 ** (places + 1)}::HUGEINT, 0.{'0' * (places + 1)}1)"


def _are_exact(fraction: _Fraction, needs_decimal: bool = False) -> str:
    """A test that the operands are decimals or integers, which DuckDB settles before it reads a row."""
    types = " || ".join(f"typeof({operand})" for operand in dict.fromkeys(fraction.operands)) or "''"
    exact = f"regexp_full_match({types}, '(DECIMAL[(0-9, )]+|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER)*')"
    return f"{exact} AND contains({types}, 'DECIMAL')" if needs_decimal else exact
