"""What keeps a column from a reading that most of its values fit: a stray value, or its being a code."""

import re

from comporta.columnar.types import MAX_DIGITS
from comporta.formats.dates import Dates
from comporta.formats.declared import Declared
from comporta.formats.evidence import Evidence, Spot, Tally
from comporta.formats.notes import Notes
from comporta.formats.numbers import UNIT, Numbers
from comporta.formats.readings import Reading
from comporta.model.errors import DataError
from comporta.model.i18n import _

_CODE_DIGITS = 11
"""Of a CPF. Bare digits this long are a code."""
_NAMED_CODE_DIGITS = 7
_CODE_NAME = re.compile(r"(?<![a-z])(cpf|cnpj|cep|rg|ncm|cnae|ean|gtin|(tele)?fone|celular|phone)(?![a-z])")
_DOTTED_CODE_NAME = re.compile(r"c[oó]d(igo)?([_ .].*)?|conta(.cont[aá]bil)?|item|vers[aã]o|classifica[cç][aã]o|cfop")
"""Under these, 1.1 and 1.10 are two things."""
_LABEL_NAME = re.compile(
    r"(?<![^\W_])(c[oó]d\w*|id|sku|ref\w*|doc\w*|lote|s[ée]rie|tam(anho)?|size|compl\w*|apto|sala|matr[ií]cula)(?![^\W_])"
    r"|^(n[uú]m(ero|ber)?|n[rº°o]?o?)\.?$"
)
_LABEL = re.compile(r"s/?n[º°]?|[a-z]+[-/]?[0-9][\w/-]*|[0-9]+-?[a-f]|0[0-9]+", re.IGNORECASE)


def _is_code(name: str, tally: Tally) -> bool:
    counts = tally.counts
    if counts["marked"] and _DOTTED_CODE_NAME.fullmatch(name.lower()):
        return "." in tally.firsts["marked"].text and "," not in tally.firsts["marked"].text
    long = _NAMED_CODE_DIGITS if _CODE_NAME.search(name.lower()) else _CODE_DIGITS
    if counts["padded"]:
        return not counts["fraction"] or counts["padded"] * 2 >= counts["fit"]
    return counts["bare"] == counts["fit"] and tally.whole >= long


def flaw(name: str, reading: Reading, tally: Tally, declared: Declared | None) -> Spot | None:
    """A value that keeps the column from being read this way."""
    counts, firsts = tally.counts, tally.firsts
    if counts["misfit"]:
        return firsts["misfit"]
    if isinstance(reading, Dates):
        mixed = declared is None and 0 < counts["zoned"] < counts["fit"] - counts["zero"]
        return firsts["zoned"] if mixed else None
    if not (isinstance(reading, Numbers) and counts["fit"]):
        return None
    sized = declared and (declared.size or declared.kind != "decimal")
    if not sized and tally.whole + tally.scale > MAX_DIGITS:
        return firsts["long"]
    if declared:
        return None
    if counts["padded"] or _is_code(name, tally):
        return firsts.get("padded", firsts["fit"])
    units = sorted((trait for trait in counts if trait.startswith(UNIT)), key=lambda unit: (counts[unit], unit))
    return firsts[units[0]] if len(units) > 1 or 0 < counts["percent"] < counts["fit"] else None


def report_stray(name: str, found: Evidence, declared: Declared | None, notes: Notes) -> None:
    reading, tally = max(found.items(), key=lambda pair: pair[1].counts["fit"])
    if (stray := flaw(name, reading, tally, declared)) is None:
        return
    if declared:
        size = "({},{})".format(*declared.size) if declared.size else f"({declared.format})" if declared.format else ""
        raise DataError(
            _(
                "the column {column} holds {value} at {place}, which cannot be read as {type} exactly.",
                column=name,
                type=declared.kind + size,
                **stray.facts,
            ),
            _("Correct the value, or give the column another type in Types."),
        )
    if tally.counts["fit"] >= max(tally.counts["misfit"], 1) and not (
        isinstance(reading, Numbers) and _is_code(name, tally)
    ):
        message = _(
            "the column {column} is text because of {value} at {place}, which is unlike its other values. "
            "Correct it, list it in NullValues, or declare the column as text in Types.",
            column=name,
            **stray.facts,
        )
        notes.warn("column-as-text", message, _holds_measures(name, reading, tally, stray))


def _holds_measures(name: str, reading: Reading, tally: Tally, stray: Spot) -> bool:
    """As text, amounts and dates would sum and sort wrongly. Labels, such as house numbers, are right as text."""
    if not isinstance(reading, Numbers):
        return isinstance(reading, Dates)
    labels = _LABEL_NAME.search(name.lower()) or _CODE_NAME.search(name.lower()) or _LABEL.fullmatch(stray.text)
    return not (labels and tally.counts["bare"] == tally.counts["fit"])
