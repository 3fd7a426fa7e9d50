"""Tells the type of a SPED field from its name, its place or its values."""

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from comporta.formats.declared import Declared

_TEXT, _AMOUNT, _DATE = Declared("text"), Declared("decimal"), Declared("date", format="ddMMyyyy")
_KINDS = {"t": _TEXT, "a": _AMOUNT, "d": _DATE}
_AMOUNT_NAME = re.compile(r"(VL|VLR|VALOR|ALIQ|QTD|QTDE|QUANT)(_.*)?")
_DATE_NAME = re.compile(r"(DT|DATA)(_.*)?")
_CODE_NAME = re.compile(r"(COD|NUM|IND|CST|CFOP|CHV|CNPJ|CPF|CEP|NCM)(_.*)?")
_NUMBER = r"^-?[0-9]+(,[0-9]+)?$"
_DAY = r"^(0[1-9]|[12][0-9]|3[01])(0[1-9]|1[0-2])(19[5-9]|20[0-6])[0-9]$"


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


def implied_type(name: str, kind: str, shown: Shown) -> Declared | None:
    """Digits alone are a code, unless the field's name or place says more. `kind` is the book's letter, if any."""
    if _AMOUNT_NAME.fullmatch(name):
        return _AMOUNT
    if _DATE_NAME.fullmatch(name):
        return _DATE
    if _CODE_NAME.fullmatch(name):
        return _TEXT
    if kind:
        return _KINDS[kind]
    if not shown.filled:
        return None
    return _AMOUNT if shown.numbers and shown.commas else _DATE if shown.days else _TEXT
