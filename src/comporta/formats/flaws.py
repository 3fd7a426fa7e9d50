"""What keeps a column from a reading that most of its values fit: a stray value, or its being a code."""

import re
import unicodedata
from functools import lru_cache

from comporta.columnar.types import MAX_DIGITS
from comporta.formats.cells import Reading
from comporta.formats.dates import Dates
from comporta.formats.declared import Declared
from comporta.formats.evidence import Evidence, Spot, Tally
from comporta.formats.notes import Notes
from comporta.formats.numbers import UNIT, Numbers
from comporta.model.errors import DataError
from comporta.model.i18n import _

MEASURE, _CODE, _LABEL = "measure", "code", "label"
_KIND_OF_NAME = re.compile(
    r"""(?<![a-z])(?:
    (?P<code>cpf|cnpj|cep|rg|ncm|cnae|ean|gtin|(tele)?fone|tel|celular|phone|whatsapp|pis|nis|cnh|renavam)
    |(?P<label>cod[a-z]*|id|sku|ref[a-z]*|doc[a-z]*|lote|serie|tam(anho)?|size|compl[a-z]*|apto|sala|matricula|dd[di]
        |chave|key|protocolo|ie|inscricao|^(num(ero|ber)?|n[ro]?o?)(?=\.?$))
    |(?P<measure>(valor[a-z]*|vlr?|total|totai|soma|saldo|montante|receita|despesa|faturamento|venda|custo|preco|lucro|gasto
        |prejuizo|resultado|orcamento|orcado|realizado|empenhado|liquidado|pago|arrecadacao|arrecadado|divida|ativo
        |passivo|patrimonio|capital|investimento|imposto|juro|desconto|frete|salario|pib|populacao|qtde?|quantidade
        |peso|volume|estoque|variacao|diferenca|margem|taxa|media|amount|value|price|cost|revenue|sale|income|profit
        |expense|budget|balance|asset|debt|gdp|population|sum|qty|quantity|weight|rate|byte|brl|usd|r\$
        |importe|monto|ingreso|venta|(ex|im)portac(ao|oes)|dotacao|repasse|credito|debito|ebitda)(e?s)?
        |^(19|20)\d\d$|^(jan|fev|mar|abr|mai|jun|jul|ago|set|out|nov|dez)(?=[\W\d]*$))
    )(?![a-z])""",
    re.VERBOSE,
)
_DOTTED_CODE_NAME = re.compile(
    r"(cod(igo|e)?|versao|version|cfop)([_ .].*)?|conta(.contabil)?|(sub)?item|classificacao|etapa|fase|eap|wbs|topico"
    r"|secao|capitulo|clausula|estrutura|centro.(de.)?custos?|plano.de.contas|account|section"
)
"""Under these, 1.1 and 1.10 are two things."""
_DATE_NAME = re.compile(r"(data|dt|date|vencimento|emissao|nascimento|admissao)([_ .].*)?|dia|.*[_ ](date|at)")
_LABEL_VALUE = re.compile(r"s/?n[º°]?|[a-z]+[-/]?[0-9][\w/-]*|[0-9]+-?[a-f]|0[0-9]+", re.IGNORECASE)
_CPF_DIGITS = 11
_NAMED_CODE_DIGITS = 7
_AMOUNT_DIGITS = 15


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return unicodedata.normalize("NFKD", name.lower()).encode("ascii", "ignore").decode()


def kind_of(name: str) -> str | None:
    """What a column's name says that it holds, by the first word that tells: a measure, a code or a label."""
    return found.lastgroup if (found := _KIND_OF_NAME.search(_plain(name))) else None


def _is_code(name: str, tally: Tally) -> bool:
    counts, kind = tally.counts, kind_of(name)
    if counts["marked"] and _DOTTED_CODE_NAME.fullmatch(_plain(name)):
        return "." in tally.firsts["marked"].text and "," not in tally.firsts["marked"].text
    if counts["padded"]:
        signs = not counts["fraction"], counts["padded"] * 2 >= counts["fit"]
        return all(signs) if kind == MEASURE else any(signs)
    if kind == MEASURE:
        return False
    if counts["enclosed"]:
        return counts["enclosed"] + (counts["bare"] if kind else 0) == counts["fit"]
    if counts["misfit"] and counts["outline"] == counts["fit"]:
        return bool(re.fullmatch(r"[0-9]+(\.[0-9]+){2,}", tally.firsts["misfit"].text))
    if kind == _CODE:
        return not counts["fraction"] and tally.whole >= _NAMED_CODE_DIGITS
    # Documents and phones are all long. Amounts vary in length, or are round.
    alike = counts["ten digits"] == counts["fit"] > counts["round lot"] * 2
    long = counts["bare"] == counts["fit"] and tally.whole >= _CPF_DIGITS
    return long and (alike or kind == _LABEL or tally.whole > _AMOUNT_DIGITS)


def doubt_serials(name: str, tally: Tally, notes: Notes) -> None:
    """A spreadsheet's dates turn into numbers when they lose their format."""
    if tally.counts["five digits"] == tally.counts["fit"] and _DATE_NAME.fullmatch(_plain(name)) and not kind_of(name):
        text = _(
            "{value} at {place} may be a date or a number. Declare {column} in Types: as date(excel), or as decimal."
        )
        notes.warn("column-as-text", text.format(column=name, **tally.firsts["fit"].facts), True)


def _is_outline(tally: Tally) -> bool:
    """It has only values like 1.1 and 1.10, and both kinds, or two that only zeros tell apart."""
    counts = tally.counts
    return bool(counts["twin"] or (counts["outline"] == counts["fit"] and counts["tenth"] and counts["tens"]))


def flaw(name: str, reading: Reading, tally: Tally, declared: Declared | None, commas: bool) -> Spot | None:
    """A value that keeps the column from being read this way. `commas`: other columns have decimal commas."""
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
    is_measure = kind_of(name) == MEASURE
    if (counts["padded"] and not (is_measure and counts["fraction"])) or _is_code(name, tally):
        return firsts.get("padded", firsts["fit"])
    if _is_outline(tally) and (commas or not is_measure):
        return firsts.get("twin") or firsts["tens"]
    units = sorted((trait for trait in counts if trait.startswith(UNIT)), key=lambda unit: (counts[unit], unit))
    return firsts[units[0]] if len(units) > 1 or 0 < counts["percent"] < counts["fit"] else None


def _code_or_number(name: str, spot: Spot) -> str:
    text = _("{value} at {place} may be a code or a number. Declare {column} in Types: as text, or as decimal.")
    return text.format(column=name, **spot.facts)


def report_stray(
    name: str, found: Evidence, declared: Declared | None, commas: bool, machine: bool, notes: Notes
) -> None:
    """With `machine`, as in XML, amounts have a fraction and long digits are surely codes."""
    reading, tally = max(found.items(), key=lambda pair: pair[1].counts["fit"])
    if (stray := flaw(name, reading, tally, declared, commas)) is None:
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
    counts, kind = tally.counts, kind_of(name)
    if not counts["fit"]:
        return
    if isinstance(reading, Numbers) and _is_code(name, tally):
        plain = not (kind or machine or counts["padded"] or counts["misfit"]) and stray.text.isdigit()
        if plain and _CPF_DIGITS <= tally.whole <= _AMOUNT_DIGITS:
            # Only their length speaks for codes. As text they lose no digit, so this is no doubt.
            notes.warn("column-as-text", _code_or_number(name, stray), False)
        return
    if _is_outline(tally) and not counts["misfit"]:
        if kind == MEASURE or not (kind or commas):
            notes.warn("column-as-text", _code_or_number(name, stray), True)
    # A lookup that fails may leave more errors than values.
    elif counts["fit"] >= counts["misfit"] or re.fullmatch(r"#(N/[AD]|[A-Z/0]+[!?])", stray.text):
        message = _(
            "the column {column} is text because of {value} at {place}, which is unlike its other values. "
            "Correct it, list it in NullValues, or declare the column as text in Types.",
            column=name,
            **stray.facts,
        )
        # As text, amounts and dates would sum and sort wrongly. Labels, such as house numbers, are right as text.
        labels = kind != MEASURE and counts["bare"] == counts["fit"] and (kind or _LABEL_VALUE.fullmatch(stray.text))
        notes.warn("column-as-text", message, isinstance(reading, Dates | Numbers) and not labels)
