"""What is known of SPED's records without their layouts: which can be a parent, and what a field holds."""

import re
from collections.abc import Container
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from comporta.formats.declared import Declared

_TEXT, _AMOUNT, _DATE = Declared("text"), Declared("decimal"), Declared("date", format="ddMMyyyy")
# The amounts and dates of the most used records, whose amounts may all be whole and whose codes may look like dates.
_KNOWN: dict[str, tuple[Container[int], Container[int]]] = {
    "0005": ((), ()),
    "0100": ((), ()),
    "0150": ((), ()),
    "0200": ((12,), ()),
    "C100": ((12, 14, 15, 16, *range(18, 30)), (10, 11)),
    "C170": ((5, 7, 8, *range(13, 19), 22, 23, 24, *range(26, 31), *range(32, 37), 38), ()),
    "C190": (range(4, 12), ()),
    "E110": (range(2, 16), ()),
    "H010": ((4, 5, 6, 11), ()),
    "I050": ((), (2,)),
    "I155": ((4, 6, 7, 8), ()),
    "I200": ((4,), (3, 6)),
    "I250": ((4,), ()),
}
_AMOUNT_NAME = re.compile(r"(VL|VLR|VALOR|ALIQ|QTD|QTDE|QUANT)(_.*)?")
_DATE_NAME = re.compile(r"(DT|DATA)(_.*)?")
_CODE_NAME = re.compile(r"(COD|NUM|IND|CST|CFOP|CHV|CNPJ|CPF|CEP|NCM)(_.*)?")
_NUMBER = r"^-?[0-9]+(,[0-9]+)?$"
_DAY = r"^(0[1-9]|[12][0-9]|3[01])(0[1-9]|1[0-2])(19[5-9]|20[0-6])[0-9]$"


def can_be_parent(parent: str, record: str) -> bool:
    """A record's code follows its parent's, and within its hundred unless the parent opens a block or a part of one."""
    if parent[0] != record[0] or parent >= record:
        return False
    return parent[1] == record[1] or parent[1:] in ("001", "005", "010") or parent in ("0140", "K100")


@dataclass
class Shown:
    """What all the values of a field look like."""

    filled: bool = False
    numbers: bool = True
    commas: bool = False
    days: bool = True

    def see(self, texts: pa.Array) -> None:
        if texts.null_count < len(texts):
            self.filled = True
            self.numbers = self.numbers and not pc.match_substring_regex(texts, _NUMBER).false_count
            self.commas = self.commas or (self.numbers and pc.match_substring(texts, ",").true_count > 0)
            self.days = self.days and not pc.match_substring_regex(texts, _DAY).false_count


def implied_type(record: str, position: int, name: str, shown: Shown) -> Declared | None:
    """Digits alone are a code, unless the field's name or place says more. None if nothing tells yet."""
    if _AMOUNT_NAME.fullmatch(name):
        return _AMOUNT
    if _DATE_NAME.fullmatch(name):
        return _DATE
    if _CODE_NAME.fullmatch(name):
        return _TEXT
    if record in _KNOWN:
        amounts, dates = _KNOWN[record]
        return _AMOUNT if position in amounts else _DATE if position in dates else _TEXT
    if not shown.filled:
        return None
    return _AMOUNT if shown.numbers and shown.commas else _DATE if shown.days else _TEXT
