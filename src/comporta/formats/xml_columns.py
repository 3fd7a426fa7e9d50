"""The columns of XML rows: their names, which follow from their paths alone, and what a name says of the type."""

import re
from collections.abc import Collection
from typing import NamedTuple

from comporta.formats.declared import Declared
from comporta.formats.notes import Notes
from comporta.formats.xml_parser import Path, too_many_fields
from comporta.model.i18n import _

MAX_COLUMNS = 2000
FILE = 0
"""The number of the column that holds the file's name."""
MORE = "#more"
"""The last step to an element's second and later occurrences, as @name is to an attribute."""
DOCUMENT = re.compile(r"inf(NFe|Cte|MDFe|CFe|NFSe|NFCom|NF3e|BPe)")
"""The element that holds a fiscal document, and has its access key in Id."""
_FISCAL = re.compile(rf"{DOCUMENT.pattern}|inf(DPS|Evento|Prot)|res(NFe|Evento)")
# The layouts of the fiscal documents open a name with its kind: vProd is a value, dhEmi a time and cProd a code.
_FISCAL_AMOUNT = re.compile(r"(?!qTotEmb|qTotProd|qVolTipo)(([vqp]|vlr|qtd|peso)[A-Z]\w*|adRem\w*|qtde|nPeso)")
_FISCAL_DETECTED = re.compile(r"d[ht]?[A-Z]\w*|nItem|nNF|nCT|nMDF|nNFSe|nSeqEvento")
# The cities' service invoices, in ABRASF's layout, spell it out.
_SERVICE = re.compile(r"Inf(Nfse|Rps|DeclaracaoPrestacaoServico)")
_SERVICE_AMOUNT = re.compile(r"(Val|Aliquota|BaseCalculo|Desconto|OutrasRetencoes)\w*")
_SERVICE_DETECTED = re.compile(r"Data\w*|Competencia")
_LAYOUTS = ((_FISCAL, _FISCAL_AMOUNT, _FISCAL_DETECTED), (_SERVICE, _SERVICE_AMOUNT, _SERVICE_DETECTED))
_SERVICE_KEY = [("InfNfse", name) for name in ("Numero", "CodigoVerificacao", "DataEmissao")]
_WORD_EDGE = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_CODE = re.compile(
    r"c[oó]d\w*|cpf|cnpj|cep|zip|postal|ncm|cest|cfop|cst|csosn|cnae|ean|gtin|sku|chave|ie|im|rg|inscri[cç][aã]o"
    r"|matr[ií]cula|ag[eê]ncia|conta|(tele)?fone|celular|phone|vers[aã]o|version"
)
_MEASURE = re.compile(r"valor|vlr?|saldo|total|pre[cç]o|qtde?|quantidade|data|dt|amount|price|date")


class Source(NamedTuple):
    """Where a column's values are."""

    owner: str
    """The ancestor whose field it is; empty for the row's own."""
    steps: Path

    def folded(self) -> "Source":
        """One program writes Cnpj where another writes CNPJ."""
        return Source(self.owner.lower(), tuple(map(str.lower, self.steps)))


class Columns:
    def __init__(self) -> None:
        self.holders: set[Source] = set()
        """Elements that have others inside, which were skipped."""
        self.keys: list[int] = []
        """The columns that tell one fiscal document from another."""
        self._numbers: dict[Source, int] = {}
        self._paths: dict[Source, Path] = {}

    def number(self, source: Source, path: Path, file: str) -> int:
        source = source.folded()
        if source not in self._numbers:
            if len(self._numbers) >= MAX_COLUMNS:
                raise too_many_fields(path, MAX_COLUMNS, file)
            self._numbers[source], self._paths[source] = len(self._numbers) + 1, path
            if path[-2:] in _SERVICE_KEY or (path[-1] == "@Id" and DOCUMENT.fullmatch(path[-2])):
                self.keys.append(self._numbers[source])
        return self._numbers[source]

    def named(self, filled: Collection[int], notes: Notes) -> dict[int, tuple[str, Declared | None]]:
        """Each column's name, and the type that it implies. An element that only holds others is no column."""
        holders = {Source(each.owner, each.steps[:-1]) for each in self._numbers if each.steps[-1:] != (MORE,)}
        holders |= {each.folded() for each in self.holders}
        kept = [
            source
            for source, number in self._numbers.items()
            if number in filled or (source.steps[-1:] not in ((), (MORE,)) and source not in holders)
        ]
        names: dict[Source, str] = {}
        plain = {source: self._name(source) for source in kept}
        taken = set(plain.values())
        first: set[str] = set()
        # Which of two keeps a name must not hang on the order of the files.
        for source in sorted(kept, key=lambda each: (each.owner, "@" in "".join(each.steps), each.steps)):
            name, count = plain[source], 1
            while name in (taken if count > 1 else first):
                name = f"{plain[source]}_{(count := count + 1)}"
            if count > 1:
                notes.log(_("{path} is the column {name}.", path="/".join(self._paths[source]), name=name))
            names[source] = name
            first.add(name)
            taken.add(name)
        if lists := [names[source] for source in kept if source.steps[-1:] == (MORE,)]:
            text = _("Of an element that repeats, the first is in the columns and the others are JSON in: {names}.")
            notes.log(text.format(names=", ".join(lists)))
        return {self._numbers[source]: (names[source], _implied(self._paths[source])) for source in kept}

    def _name(self, source: Source) -> str:
        steps = [source.owner, *source.steps] if source.owner else source.steps or self._paths[source][-1:]
        words = (step.lstrip("@:#") for step in steps)
        return re.sub(r"[-.:]", "_", "_".join(words)).upper()


def _implied(path: Path) -> Declared | None:
    name = path[-1].lstrip("@:")
    if name == MORE:
        return Declared("text")
    for holder, amount, detected in _LAYOUTS:
        if any(map(holder.fullmatch, path)):
            return None if detected.fullmatch(name) else Declared("decimal" if amount.fullmatch(name) else "text")
    words = [word.lower() for word in _WORD_EDGE.split(name)]
    return Declared("text") if any(map(_CODE.fullmatch, words)) and not any(map(_MEASURE.fullmatch, words)) else None
