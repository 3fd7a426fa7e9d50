"""Numbers as people write them, read exactly."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from comporta.columnar.types import MAX_DIGITS
from comporta.formats.cells import ZERO, Cells, Trial, Vector, as_arrow, as_vector, shaped, text_array, text_bytes
from comporta.formats.declared import Declared

SURE_POINT = "\u2396"
"""Stands for the decimal mark in a number that is known to be one, and so reads the same in both conventions."""
UNIT = "unit "
"""Opens the name of the trait of having a currency or a percent sign."""
LONG_DIGITS = 18
_CURRENCY = r"R\$|US\$|\$|€|£|BRL|USD|EUR"
_NUMBER = re.compile(
    rf"""(?P<before>[-+\u2212(\s]*(?:(?:{_CURRENCY})[-+\u2212(\s]*)?)
    (?P<body>[09.,{SURE_POINT}](?:[09.,'\u2019\s{SURE_POINT}]*[09])?)
    (?P<after>[-)\s]*(?:(?:{_CURRENCY}|%)[-)\s]*)?)""",
    re.VERBOSE,
)
# A number with an exponent, or the dash that accounting formats show for zero.
_INDIRECT = re.compile(rf"[-+]?[09]+(?:[.,][09]+[eE][-+]?|[eE][-+])[09]{{1,3}}|(?:{_CURRENCY})\s*-")
# How Excel saves a long code that it took for a number, with most of its digits gone.
_MANGLED = re.compile(r"\d(?:[.,]\d{1,5})?E\+(?:1[1-9]|[2-9]\d)")
_OUTLINE = re.compile(rf"9{{1,2}}(?:[.{SURE_POINT}]9{{1,3}})?")
_DOTTED = re.compile(rf"[09]+(?:[.{SURE_POINT}][09]+)?")


class _Form(NamedTuple):
    sign: int = 0
    """0 if the shape is no number."""
    digits: int = 0
    scale: int = 0
    traits: frozenset[str] = frozenset()


@lru_cache(maxsize=8192)
def _form(shape: str, mark: str) -> _Form:
    if not (found := _NUMBER.fullmatch(shape)):
        return _Form()
    around = found["before"] + "9" + found["after"]
    units = re.findall(rf"{_CURRENCY}|%", around)
    signs = re.sub(r"[^-+()9]", "", around.replace("\u2212", "-"))
    gap = "[" + ("." if mark == "," else ",") + r"'\u2019\s]"
    whole = rf"[09]*|9{{1,3}}(?P<gap>{gap})[09]{{3}}(?:(?P=gap)[09]{{3}})*"
    body = re.fullmatch(rf"(?P<whole>{whole})(?:(?P<mark>[{mark}{SURE_POINT}])(?P<fraction>[09]+))?", found["body"])
    if not body or len(units) > 1 or signs not in ("9", "+9", "-9", "9-", "(9)"):
        return _Form()
    fraction = len(body["fraction"] or "")
    traits = {
        UNIT + "".join(units): units,
        "percent": "%" in units,
        "fraction": fraction,
        "marked": body["mark"] == mark or body["gap"] in (".", ","),
        "bare": not shape.removeprefix("+").strip("09"),
        "ten digits": len(shape) >= 10 and not shape.removeprefix("+").strip("09"),
        "enclosed": re.fullmatch(r"\([09]+\)", shape),
        "padded": shape.startswith(("09", "+09")) and body["mark"] != ",",
    }
    return _Form(
        1 if signs in ("9", "+9") else -1,
        shape.count("9") + shape.count("0"),
        fraction + 2 * ("%" in units),
        frozenset(name for name, has in traits.items() if has),
    )


@dataclass(frozen=True)
class Numbers:
    mark: str
    declared: Declared | None = None

    def may_fit(self, shape: str) -> bool:
        return bool(_form(shape, self.mark).sign or _INDIRECT.fullmatch(shape))

    def trial(self, cells: Cells) -> Trial:
        cells, forms = self._forms(cells)
        fits = cells.by_shape([bool(form.sign) for form in forms])
        if self.declared and self.declared.kind != "double" and len(fits):
            fits &= _held(cells, forms, self.declared)
        traits = {name for form in forms for name in form.traits}
        marks = {name: cells.by_shape([name in form.traits for form in forms]) for name in traits}
        if (most := max((form.digits for form in forms), default=0)) > MAX_DIGITS // 2 - 2:
            marks["long"] = cells.by_shape([form.digits == most for form in forms])
        if any(thousandths := [form.scale == 3 for form in forms]):
            marks["round"] = cells.by_shape(thousandths) & _end_in_zeros(cells, 1)
        if all(form.digits - form.scale == 5 and form.sign > 0 for form in forms if form.sign):
            marks["five digits"] = fits
        if "ten digits" in marks:
            marks["round lot"] = marks["ten digits"] & _end_in_zeros(cells, 5)
        if all(_OUTLINE.fullmatch(shape) for shape, form in zip(cells.shapes, forms, strict=True) if form.sign):
            marks["outline"] = fits
            if "fraction" in marks:
                marks["tenth"] = cells.by_shape([form.scale == 1 for form in forms])
                marks["tens"] = marks["fraction"] & _end_in_zeros(cells, 1)
        dotted = all(_DOTTED.fullmatch(shape) for shape in cells.shapes)
        if dotted and len({form.scale for form in forms} - {0}) > 1:
            marks["twin"] = _twins(cells, marks["fraction"] & _end_in_zeros(cells, 1))
        return Trial(
            fits,
            marks,
            max((form.digits - form.scale for form in forms), default=0),
            max((form.scale for form in forms), default=0),
        )

    def values(self, cells: Cells, type: pa.DataType) -> pa.Array:
        cells, forms = self._forms(cells)
        digits, scale = _digits(cells, forms), getattr(type, "scale", 0)
        valid = None if all(form.sign for form in forms) else cells.by_shape([bool(form.sign) for form in forms])
        if type == pa.float64() or any(not 0 <= scale - form.scale <= LONG_DIGITS - form.digits for form in forms):
            return _from_text(cells, forms, digits, type)
        factors = cells.by_shape([form.sign * 10 ** (scale - form.scale) for form in forms], np.int64)
        units = as_vector(digits.cast(pa.int64()), np.int64) * factors
        # A decimal is two little-endian words, of which the second only carries the sign.
        return as_arrow(units if type == pa.int64() else np.stack([units, units >> 63], axis=1), type, valid)

    def _forms(self, cells: Cells) -> tuple[Cells, list[_Form]]:
        if any(odd := [bool(_INDIRECT.fullmatch(shape)) for shape in cells.shapes]):
            marked = as_arrow(cells.by_shape(odd), pa.bool_())
            plain = [self._spelled_out(text) for text in cells.texts.filter(marked).to_pylist()]
            cells = shaped(pc.replace_with_mask(cells.texts, marked, pa.array(plain, pa.string())), cells.rows)
        return cells, [_form(shape, self.mark) for shape in cells.shapes]

    def _spelled_out(self, text: str) -> str:
        if text.endswith("-"):
            return text[:-1] + "0"
        if self.declared is None and _MANGLED.fullmatch(text):
            return text
        number = Decimal(text.replace(",", "."))
        return f"{number:f}".replace(".", SURE_POINT) if abs(number.adjusted()) < 308 else text


def _end_in_zeros(cells: Cells, count: int) -> Vector:
    data, edges = text_bytes(cells.texts)
    zeros = [data.take(edges[1:] - back, mode="clip") == ZERO for back in range(1, count + 1)]
    return np.asarray(np.all(zeros, axis=0))


def _twins(cells: Cells, padded: Vector) -> Vector:
    """Which of the texts that end in zeros stand in the column without them too, as 101.10 beside 101.1."""
    found = np.zeros(len(padded), bool)
    if padded.any():
        shortened = pc.utf8_rtrim(cells.texts.filter(as_arrow(padded, pa.bool_())), "0")
        found[np.flatnonzero(padded)[as_vector(pc.indices_nonzero(pc.is_in(shortened, cells.texts)), np.int64)]] = True
    return found


def _digits(cells: Cells, forms: list[_Form]) -> pa.Array:
    """Each text's digits alone; a zero for one that is no number."""
    if all(shape.isdigit() and shape.isascii() for shape in cells.shapes):
        return cells.texts
    texts = cells.texts
    if not all(form.sign for form in forms):
        texts = pc.if_else(as_arrow(cells.by_shape([bool(form.sign) for form in forms]), pa.bool_()), texts, "0")
    data, _edges = text_bytes(texts)
    edges = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(cells.by_shape([form.digits or 1 for form in forms], np.int32), out=edges[1:])
    return text_array(data.compress((data - ZERO) < 10), edges)


def _held(cells: Cells, forms: list[_Form], declared: Declared) -> Vector:
    """Which texts the declared type holds exactly."""
    precision, scale = declared.size or ((19, 0) if declared.kind == "integer" else (MAX_DIGITS, MAX_DIGITS))
    room = precision - scale if declared.size or declared.kind == "integer" else MAX_DIGITS
    if all(form.scale <= scale and form.digits - form.scale <= min(room, LONG_DIGITS) for form in forms):
        return np.ones(len(cells.texts), bool)

    def held(digits: str, form: _Form) -> bool:
        units, rest = divmod(int(digits) * 10**scale, 10**form.scale)
        high = 2**63 + (form.sign < 0) if declared.kind == "integer" else 10 ** (room + scale)
        return bool(not rest and units < high)

    pairs = zip(_digits(cells, forms).to_pylist(), cells.shape_of.tolist(), strict=True)
    return np.array([len(digits) < 400 and held(digits, forms[shape]) for digits, shape in pairs], bool)


def _from_text(cells: Cells, forms: list[_Form], digits: pa.Array, type: pa.DataType) -> pa.Array:
    """For what 64 bits cannot work out."""
    shape_of = as_arrow(cells.shape_of, pa.int64())
    signs = pa.array([{1: "", -1: "-"}.get(form.sign) for form in forms], pa.string()).take(shape_of)
    powers = pa.array([f"e-{form.scale}" for form in forms], pa.string()).take(shape_of)
    texts = pc.binary_join_element_wise(signs, digits, powers, "")
    if type == pa.float64():
        return texts.cast(type)
    if max(form.digits for form in forms) > MAX_DIGITS:
        # Arrow counts the zeros at the end among a decimal's digits.
        texts = pa.array([text and _trimmed(text) for text in texts.to_pylist()], pa.string())
    return texts.cast(pa.decimal128(MAX_DIGITS, getattr(type, "scale", 0))).cast(type)


def _trimmed(text: str) -> str:
    plain = f"{Decimal(text):f}"
    return plain.rstrip("0").rstrip(".") if "." in plain else plain
