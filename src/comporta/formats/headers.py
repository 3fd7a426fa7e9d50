"""Finds a table's header among the titles, and the key and value lines, at the top of a grid."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from comporta.formats.grid import AMOUNTS, PAGE, RULE, Header, Row, columns_of, is_value, kind_of, place_in
from comporta.formats.numbers import SURE_POINT
from comporta.model.errors import DataError
from comporta.model.i18n import _

KEY = re.compile(
    r"(empresa|filial|loja|unidade|cliente|cnpj|per[ií]odo|compet[eê]ncia|ano|m[eê]s|data|emiss[aã]o|emitido|gerado"
    r"|usu[aá]rio|respons[aá]vel|relat[oó]rio|t[ií]tulo|filtros?|ag[eê]ncia|conta|moeda|fonte"
    r"|setor|departamento|vendedor|regi[aã]o|operador|vers[aã]o|fecha|informe|sucursal"
    r"|company|period|year|date|exported|generated|user|report|title|account|currency|source)\b",
    re.I,
)
_WORDS = (
    r"(valor(es)?|vlr?|qtde?|quantidade|pre[cç]o|total|saldo|vendas|receita|custo|peso|data|nome|descri[cç][aã]o|produto"
    r"|c[oó]d(igo)?|id|uf|cidade|amount|value|qty|quantity|price|sales|revenue|date|name|description|code"
    r"|importe|monto|cantidad|precio|ventas|fecha|nombre)\.?"
)
_TITLE = re.compile(rf"{_WORDS}([ _]({_WORDS}|brut[oa]|l[ií]quid[oa]|unit\S*|(em )?R\$|\(.*\)))?", re.I)
"""What columns are often named, and values seldom are."""
_UNIT = re.compile(
    r"[(\[]?(em |in )?(R\$|US\$|\$|€|%|BRL|USD|EUR|reais|mil|un(id(ades)?)?|p[cç]s?|[km]?g|t|ton|[kcm]?m[23²³]?|m?l"
    r"|m?s|min|h|horas|dias|kwh|°C|dd/mm/[ay]+)\.?( mil| milh[oõ]es|/\w+)?[)\]]?",
    re.I,
)
_MOST_TITLES = 30


def find_header(head: Sequence[Row], given: int | None, file: str) -> Header:
    rows = [row for row in head if not all(re.match(RULE, cell) for cell in row.filled)]
    if not rows:
        raise DataError(_("{file} is empty.", file=file), _("A file without rows must still have its header."))
    if given == 0:
        return Header(0, [f"COLUMN_{place + 1}" for place in range(max(row.span for row in rows))])
    row = next((row for row in rows if row.line == given), None) if given else _anchored(rows) or _likeliest(rows, file)
    if row is None:
        raise DataError(
            _("HeaderRow names {place}, where no row with values starts.", place=place_in(file, given or 0)),
            _("Count the lines from 1, with the empty ones."),
        )
    first = last = rows.index(row)
    for upper, lower in pairwise([] if given else rows[:first]):
        if _heads(upper, lower) and any(map(_TITLE.fullmatch, upper.filled[1:])) and not _looks_like_data(upper):
            # There is another table above it.
            raise unclear_header(row, file)
    while last < first + 3 and _goes_on(row, rows[last + 1 :]):
        last += 1
        row = row if given else Row(row.line, _joined(row, rows[last]))
    if 0 < first == last and not given and len(set(row.filled)) < len(row.filled) and _groups(rows[first - 1], row):
        row = Row(row.line, _joined(rows[first - 1], row))
    above = rows[first if given else 0 : last + 1]
    return Header(rows[last].line, _numbered(row.cells[: row.span]), above[-_MOST_TITLES:])


def _anchored(rows: list[Row]) -> Row | None:
    """The last row of labels that has values right under it, and only titles or key and value lines above."""
    found = None
    for at, (row, below) in enumerate(pairwise(rows[: _MOST_TITLES + 2])):
        if len(row.filled) < 2 or _is_caption(row):
            continue
        above = [each for each in rows[:at] if not _is_title(each, row)]
        apart = at > 0 and (row.gap(rows[at - 1]) > below.gap(row) or len(rows[at - 1].filled) == 1)
        named = any(map(_TITLE.fullmatch, row.filled))
        # A table of texts alone has less to show.
        plain = above and apart and named and KEY.match(above[0].filled[0]) and not _looks_like_data(row)
        if _are_pairs(above, apart, named) and (plain or _heads(row, below)):
            found = row
    return found


def _heads(row: Row, below: Row) -> bool:
    """A date is a label too, over a column of amounts."""
    pairs = [(cell, below.cell(place)) for place, cell in enumerate(row.cells) if cell]
    dated = sum(kind_of(cell) == "date" for cell, _under in pairs) > 1
    labels = all(
        not is_value(cell) or (dated and kind_of(cell) == "date" and kind_of(under) in AMOUNTS) for cell, under in pairs
    )
    return labels and below.span <= row.span and any(is_value(under) for _c, under in pairs)


def _is_caption(row: Row) -> bool:
    cells = row.filled
    return cells[0].startswith("# ") or (
        cells[0].endswith(":") and not (len(cells) > 1 and all(each.endswith(":") for each in cells))
    )


def _is_title(row: Row, header: Row) -> bool:
    size = len(row.filled)
    if size == 1 and not row.cells[0] and row.span == header.span == 2:
        # It may as well be a header that lacks the label of an index.
        return False
    if size == 1 or _is_caption(row) or (size < row.span and re.search(PAGE, row.filled[-1])):
        return True
    # A report puts its name at the left of the page, and the date at the right.
    spread = size < row.span and (_looks_like_data(row) or header.gap(row) > 0)
    return size * 2 <= len(header.filled) + 1 and (row.span < header.span or spread)


def _are_pairs(rows: list[Row], apart: bool, named: bool) -> bool:
    """Whether they are keys with their values, and not the start of a table."""
    if not rows:
        return True
    if any(len(row.filled) % 2 for row in rows) or any(map(_TITLE.fullmatch, rows[0].filled[1:2])):
        return False
    known = sum(bool(KEY.match(row.filled[0])) for row in rows)
    tabular = len(rows) == 1 or (not _looks_like_data(rows[0]) and all(map(_looks_like_data, rows[1:])))
    if known * 2 > len(rows):
        return apart or named or known > 1
    if all(len(row.filled) == 2 and kind_of(row.filled[1]) == "date" for row in rows):
        return named
    return apart and named and not tabular and all(len(row.filled) == 2 for row in rows)


def _likeliest(rows: list[Row], file: str) -> Row:
    """The first row, unless it is a title: much emptier than a row of labels that comes before any data."""
    wide = [at for at, row in enumerate(rows) if len(row.filled) > 1]
    sizes = sorted(len(row.filled) for row in (rows[wide[0] : wide[-1] + 1] if len(wide) > 1 else rows))
    usual = sizes[len(sizes) * 3 // 4]
    best = rows[0]
    for above, row in pairwise(rows):
        size, best_size, caption = len(row.filled), len(best.filled), _is_caption(best)
        if best.span == row.span == best_size + 1 and not (best.cells[0] or caption or _looks_like_data(best)):
            # Labels, but for that of an index; with one label, it may as well be a title.
            if best_size == 1 and not _looks_like_data(row):
                raise unclear_header(best, file)
            break
        weak = caption or _looks_like_data(best)
        if not weak and best_size >= usual:
            break
        if size + caption > best_size and ((best_size == 1 and best.span < row.span) or not _looks_like_data(row)):
            apart = row.line > above.line + 1 and best_size < usual
            best = row if weak or apart or size >= best_size * 2 else best
        if best is not row and not weak and size >= usual:
            break
    lone_title = usual == 1 and len(rows) > 2 and rows[1].line - rows[0].line > rows[2].line - rows[1].line
    if _looks_like_data(best) or (lone_title and not is_value(rows[1].filled[0])):
        raise unclear_header(best, file)
    return best


def _looks_like_data(row: Row) -> bool:
    return any(map(is_value, row.filled))


def _goes_on(first: Row, below: list[Row]) -> bool:
    """Whether the next line belongs to the header: units, or more labels, over the columns of values."""
    if len(below) < 2 or _looks_like_data(second := below[0]) or second.cells == first.cells:
        return False
    rest, width = below[1:], max(first.span, second.span)
    holes = any(second.cell(at) and not first.cell(at) for at in range(1, width))
    if holes and len(second.filled) > 1 and first.cells[0] and rest[0].cells[0] and not second.cells[0]:
        return True
    data = list(filter(_looks_like_data, rest))
    columns = columns_of(rest, Header(0, [first.cell(place).upper() for place in range(width)]))
    amounts = [at for at in columns.valued if at not in columns.steady[:1]] or columns.valued
    years = {at for at in amounts if not any(is_value(row.cell(at)) for row in rest)}
    if not (over := [second.cell(at) for at in amounts if second.cell(at) and at not in years]):
        return False
    words = [cell for at in columns.valued if (cell := second.cell(at)) and not cell.isdigit()]
    # A line of units names no row, as Arroz;kg does.
    name = second.cells[0]
    nameless = name in first.cells or not kind_of(name) or _UNIT.fullmatch(name) or KEY.match(name)
    units = nameless and any(map(_UNIT.fullmatch, words))
    worded = holes and sum(map(bool, map(kind_of, words))) == len(columns.valued)
    if units or worded or any(map(_TITLE.fullmatch, words)):
        return True
    # A cell that was merged over both lines is empty in the second, or comes twice.
    own = [at for at in columns.labels if second.cell(at) and at not in amounts]
    if any(second.cell(at) != first.cell(at) or any(row.cell(at) == first.cell(at) for row in data) for at in own):
        return False
    grouped = not all(first.cell(at) for at in amounts) or len(set(first.filled)) < len(first.filled)
    yearly = any(re.fullmatch("(?i)a[nñ]o|year|per[ií]odo|exerc[ií]cio", first.cell(at)) for at in set(amounts) - years)
    labels = all(map(kind_of, over)) and (len(set(over)) > 1 or bool(own) or grouped or yearly)
    return bool(columns.labels) and (labels or all(not kind_of(cell) and len(cell) == 1 for cell in over))


def _groups(upper: Row, lower: Row) -> bool:
    return len(upper.filled) > 1 and not lower.gap(upper) and not _is_caption(upper)


def _joined(upper: Row, lower: Row) -> list[str]:
    """The names that two lines give. A label gets its group's name where it says too little alone."""
    width = max(upper.span, lower.span)
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))[:width]
    if all(_UNIT.fullmatch(cell) or not kind_of(cell) for cell in lower.cells) and upper.span == width:
        if len(set(upper.filled)) == len(upper.filled) and all(top for top, bottom in pairs if bottom):
            return upper.cells[:width]
    elif all(all(pair) and pair[0] != pair[1] for pair in pairs) and len(set(upper.filled)) == width:
        return [bottom for _top, bottom in pairs]
    groups = [next(filter(None, reversed(upper.cells[: place + 1])), "") for place in range(width)]
    counts = Counter(lower.cells)
    return [
        f"{group} {bottom}"
        if bottom and bottom != group and (counts[bottom] > 1 or bottom.isdigit() or _UNIT.fullmatch(bottom))
        else bottom or top
        for group, (top, bottom) in zip(groups, pairs, strict=True)
    ]


def _numbered(cells: list[str]) -> list[str]:
    """As titles, with a number after each that came before."""
    titles = [unicodedata.normalize("NFC", " ".join(cell.replace(SURE_POINT, ".").split())).upper() for cell in cells]
    seen = {f"COLUMN_{place}" for place, title in enumerate(titles, start=1) if not title}
    taken, counts = seen | set(titles), Counter(seen | set(titles))
    for place, title in enumerate(titles):
        while title in seen and titles[place] in taken:
            counts[title] += 1
            titles[place] = f"{title}_{counts[title]}"
        seen |= {title} - {""}
        taken.add(titles[place])
    return titles


def unclear_header(row: Row, file: str) -> DataError:
    return DataError(
        _("cannot tell whether {place} is the header: {cells}.", **row.facts(file)),
        _("Set HeaderRow to the line that has the columns' names, or to 0 if none has."),
    )
