"""The object around a JSON's records: which of its lists has them, and whether it reports a failure."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from comporta.model.errors import DataError
from comporta.model.i18n import _

# These patterns are matched whole, against `bare` names.
ROWS = re.compile(
    "data|dados|results?|resultados?|records|registros|rows|linhas|values?|content|conteudo|list|lista|edges|nodes"
    "|hits|docs|objects|entries|elements|ite[mn]s|retorno|response|resposta|payload|embedded"
)
META = re.compile(".*(meta|pag(e|in)|link|cursor).*|(result)?info|header|cabecalho|controle?|odata.*")
_SIDE = re.compile(
    "links?|messages?|mensage(m|ns)|msgs?|warnings?|avisos?|alert(a?s)|notifica(tions|coes)|included|tags|facets"
    "|filters|filtros|sorts?|ordenacao|columns|colunas|fields|campos|meta(data|dados)?|validations|validacoes"
    "|notices|hints|observacoes"
)
_ENTITY = re.compile(
    "(?!(request|trace|correlation|scroll|query|next|last|first))(id(?!io).*|.+id)|numero|number|nome|name|sku|cpf|cnpj"
    "|pedido|cliente|customer|frete|shipping|desconto|discount|subtotal|moeda|currency|valor"
)
_PARTS = re.compile(".*(ite[mn]s|produtos|products|servicos|parcelas|installments|pagamentos|payments|lines)")
_OF_AN_ORDER = re.compile(
    "id|numero|number|(id|numero|codigo)?(pedido|order|venda|nota|invoice|fatura|cart|carrinho)(id|number)?"
    "|cliente|customer"
)
_CHARGES = ("frete", "shipping", "desconto", "discount", "subtotal")
_COMPLAINT = re.compile(
    "(has|is|tem|houve|odata|(cod(igo)?|mensage(m|ns)|msg|desc(ricao)?|lista)(de|do)?)?err(or|o)?s?"
    "(messages?|msg|code|description|details?|mensagem)?|fault(string|code)?|exception|falhas?|retryafter"
)
_SUCCESS = re.compile("(is)?(success(ful)?|succeeded|ok)|sucesso")
_STATUS = re.compile("(http|response)?(status(code)?|code)|cod(igo)?(status|retorno|http)?|result(ado)?|situacao")
_FAILED = re.compile("err(or|o)?|fail(ed|ure)?|falh(a|ou)|nok|ko|partial|parcial|timeout")
_NO_ERROR = re.compile(r"0*|20\d|n|no|n[aã]o|false|null|none|ok|success|sucesso|(no|sem|nenhum)( err(or|o)s?)?\.?")
_CUT_SHORT = re.compile("(is)?(partial|parcial)|timedout")
_HTTP = ("status", "statuscode", "httpstatus")
_AN_ID = re.compile(r"\d+|(?=.*\d)[\w-]{16,}")


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()


@lru_cache(4096)
def bare(name: str) -> str:
    """A name's letters alone, so that `próxima_página` and `proximaPagina` are one."""
    return re.sub("[^a-z]", "", unaccented(name))


def is_entity(holder: dict[str, Any]) -> bool:
    """Whether it is a thing such as an order, whose total and status are its own and say nothing of the reply."""
    return any(_ENTITY.fullmatch(bare(key)) for key, value in holder.items() if not isinstance(value, list | dict))


def is_order(holder: dict[str, Any]) -> bool:
    """Whether it is an order or the like, with a list of its own items."""
    keys = {*map(bare, holder)}
    has_parts = any(_PARTS.fullmatch(bare(key)) for key, value in holder.items() if isinstance(value, list))
    return (has_parts and any(map(_OF_AN_ORDER.fullmatch, keys))) or not keys.isdisjoint(_CHARGES)


def is_side(key: str) -> bool:
    """Whether a list of that name usually stands beside the records."""
    return bool(_SIDE.fullmatch(bare(key)) or _COMPLAINT.fullmatch(bare(key)))


def lists_in(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any], str]]:
    """The lists of objects that no other list holds: each one's path, its holder and its key."""
    waiting = [("", document)]
    for above, holder in waiting:
        for key, value in holder.items():
            if isinstance(value, dict):
                waiting.append((f"{above}{key}.", value))
            elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
                yield above + key, holder, key


def unwrapped(document: Any, place: str) -> Any:
    """The records where no path names them: an object's list of objects, or else the object itself."""
    if not isinstance(document, dict):
        return document
    found = [key for _path, holder, key in lists_in(document) if holder is document]
    found = [key for key in found if not _COMPLAINT.fullmatch(bare(key))]
    own = [key for key in found if not is_side(key)]
    if field := complaint(document, is_empty=not any(map(document.get, own))):
        raise DataError(
            _("{place} looks like an error, by its field {field}.", place=place, field=field),
            _("If it is not, say where the rows are in DataPath; @ takes the whole as one row."),
        )
    if len(document) > 1 and all(_AN_ID.fullmatch(key) and isinstance(each, dict) for key, each in document.items()):
        raise DataError(
            _(
                "{place} has its records under keys such as {key}, not in a list.",
                place=place,
                key=next(iter(document)),
            ),
            _("Write values(@) in DataPath for a row of each, or @ to take the whole as one row."),
        )
    if not (own or any(map(document.get, found))) and (not found or is_entity(document)):
        return document
    lists = own or [key for key in found if document[key]] or found[:1]
    filled = [key for key in lists if document[key]]
    if len(filled) == 1 and ROWS.fullmatch(bare(filled[0])):
        lists = filled
    if len(rivals := [*lists, *_rivals(document, lists[0])]) > 1:
        raise DataError(
            _("{place} has more than one list: {keys}.", place=place, keys=", ".join(lists))
            if len(lists) > 1
            else _("{place} may have its rows in any of {keys}.", place=place, keys=", ".join(rivals[:20])),
            _("Name the one with the rows in DataPath, or write @ there to take the whole as one row."),
        )
    return document[lists[0]]


def _rivals(document: dict[str, Any], chosen: str) -> Iterator[str]:
    """What else may be the rows, beside a list that is empty or is not named as rows are."""
    is_named, is_filled = bool(ROWS.fullmatch(bare(chosen))), bool(document[chosen])
    if is_named and is_filled:
        return
    for key, value in document.items():
        if key == chosen or is_side(key) or META.fullmatch(bare(key)) or not isinstance(value, dict | list | None):
            continue
        named = bool(ROWS.fullmatch(bare(key)))
        inner = [path for path, holder, name in lists_in({key: value}) if holder[name] and not is_side(name)]
        if is_side(chosen):
            yield from inner or ([key] if named or value else [])
        elif inner and (named or not is_filled):
            yield from inner
        elif value and not is_filled and (named or (not is_named and (isinstance(value, list) or "id" in value))):
            yield key
    if (is_side(chosen) or not (is_filled or is_named)) and "id" in map(bare, document):
        yield "@"


def complaint(holder: dict[str, Any], is_empty: bool) -> str | None:
    """The field by which an object around the records reports a failure. `is_empty` says that none came."""
    for key, value in holder.items():
        name, word = bare(key), str(value).lower() if isinstance(value, str | int) else ""
        if _SUCCESS.fullmatch(name) and word in ("false", "0", "n", "nao", "não"):
            return key
        if _COMPLAINT.fullmatch(name) and _says_something(value):
            return key
        # Beside rows, the status may be of the order or the payment that they belong to.
        if _STATUS.fullmatch(name) and _FAILED.fullmatch(word) and (is_empty or not is_entity(holder)):
            return key
        is_cut = (_CUT_SHORT.fullmatch(name) and value is True) or (name in _HTTP and re.fullmatch(r"[45]\d\d", word))
        if is_cut and not is_entity(holder):
            return key
        looks_in = isinstance(value, dict) and (is_empty or name in ("meta", "status", "header", "cabecalho"))
        if looks_in and (inner := complaint(value, is_empty)):
            return f"{key}.{inner}"
    return None


def _says_something(value: Any) -> bool:
    """Not so an error whose fields are all empty, or one whose code is 0."""
    if isinstance(value, dict):
        code = next((each for key, each in value.items() if bare(key) in ("code", "codigo")), None)
        return code not in (0, "0") and any(map(_says_something, value.values()))
    if isinstance(value, list):
        return any(value)
    return bool(value) and not _NO_ERROR.fullmatch(str(value).strip().lower())
