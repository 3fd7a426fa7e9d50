"""The records of a reply as its API counts them: the first list that DataPath goes through, whatever it leaves."""

import re
from dataclasses import dataclass, field
from typing import Any

from jmespath import compile as compile_path
from jmespath.exceptions import JMESPathError
from jmespath.visitor import TreeInterpreter

from comporta.formats.envelope import ROWS, bare, is_entity, is_order, is_side, lists_in, unwrapped
from comporta.formats.json_values import plain_keys

_PAGING = re.compile(
    "(current|per|numero|(registros|itens)?por)?(page|pagina)(size|number|atual|info)?|pag(ing|ination|inacao|eable)"
    "|offset|skip|limit|has(more|next).*|(next|proxim[ao])(page|pagina|cursor|link|url).*"
    "|(n?tot(al)?|numero|qtd|quantidade)(de)?(pages|paginas|registros|records|count|elements|results)"
)
_AROUND = re.compile("meta|total|count|next|proxim[ao]|cursor")
Node = dict[str, Any]


@dataclass(frozen=True)
class Records:
    items: list[Any] = field(default_factory=list)
    trail: list[Any] = field(default_factory=list)
    """The objects and lists that lead to them."""
    absent: bool = False
    """The reply has no such list, not even an empty one."""


def records_of(document: Any, data_path: str | None) -> Records:
    """For a document in which `pick` has found the rows."""
    trail = [document]
    if not data_path:
        found = unwrapped(document, "")
    elif keys := plain_keys(document, data_path):
        for key in keys:
            trail.append(trail[-1][key])
        found = trail[-1]
    else:
        found, _listed = _follow(compile_path(data_path.removeprefix("$.")).parsed, document, trail)
    if isinstance(found, dict) and (inner := _wrapped(found)):
        trail += [found, inner[0]]
        found = inner[1]
    items = found if isinstance(found, list) else [found] if found else []
    if all(isinstance(item, list) and all(isinstance(each, dict) for each in item) for item in items):
        items = [each for item in items for each in item]
    items = [] if items == [{}] else items
    own = {id(found), *map(id, items)}
    steps = {id(step): step for step in trail if isinstance(step, dict | list) and id(step) not in own}
    return Records(items, list(steps.values()), found is None)


def speaks_of_pages(holder: dict[str, Any]) -> bool:
    return any(_PAGING.fullmatch(bare(key)) for key in holder)


def _wrapped(value: Any) -> tuple[dict[str, Any], list[Any]] | None:
    """The holder and the list of a page's records, if the value is a page's envelope and not itself a record."""
    if not isinstance(value, dict) or ((is_entity(value) or is_order(value)) and not speaks_of_pages(value)):
        return None
    lists = [(holder, key) for _path, holder, key in lists_in(value) if not is_side(key)]
    if not lists:
        return None
    holder, key = max(lists, key=lambda each: len(each[0][each[1]]))
    # An order has items too.
    named = ROWS.fullmatch(bare(key)) and not bare(key).startswith("ite")
    return (holder, holder[key]) if named or _is_page(value) or _is_page(holder) else None


def _is_page(holder: dict[str, Any]) -> bool:
    """A total alone makes no page of an object that has data of its own, such as a shop's name."""
    keys = [bare(key) for key, value in holder.items() if not isinstance(value, list) and not is_side(key)]
    around = [key for key in keys if _AROUND.fullmatch(key)]
    has_data = any(key not in (*around, "status", "success", "sucesso", "ok", "code") for key in keys)
    return speaks_of_pages(holder) or (bool(around) and not (has_data and around == ["total"]))


def _follow(node: Node, value: Any, trail: list[Any]) -> tuple[Any, bool]:
    """The list that the expression first goes through, and True; or else its value, and False."""
    kind, children = node["type"], node["children"]
    trail.append(value)
    if kind in ("subexpression", "pipe", "index_expression"):
        for child in children:
            value, listed = _follow(child, value, trail)
            if listed:
                break
        return value, listed
    if kind in ("flatten", "key_val_pair", "and_expression"):
        return _follow(children[-1], value, trail)
    if kind.endswith("projection"):
        return _projected(node, value, trail)
    if kind in ("or_expression", "function_expression", "multi_select_list", "multi_select_dict"):
        parts = [_follow(child, value, trail) for child in children if child["type"] not in ("literal", "expref")]
        lists = list({id(part): part for part, _listed in parts if isinstance(part, list)}.values())
        if kind == "or_expression":
            return next((part for part in parts if part[0]), (lists[0] if lists else None, False))
        if lists:
            trail += lists
            return [item for each in lists for item in each], True
        if all(part is None for part, _listed in parts):
            return None, False
    try:
        found = TreeInterpreter().visit(node, value)
    except JMESPathError:
        return None, False
    if kind == "slice" or (kind == "index" and isinstance(found, dict) and is_order(found) and not _wrapped(found)):
        return value, True
    return found, False


def _projected(node: Node, value: Any, trail: list[Any]) -> tuple[Any, bool]:
    base, listed = _follow(node["children"][0], value, trail)
    if isinstance(base, dict) and node["type"] == "value_projection":
        trail.append(base)
        base = [each for each in base.values() if isinstance(each, dict | list)]
    if listed or not isinstance(base, list):
        return base if listed else None, listed
    # Some APIs put their envelope in a list of one.
    goes_in = node["children"][1]["type"] not in ("identity", "multi_select_dict")
    if goes_in and len(base) == 1 and _wrapped(base[0]) and not is_entity(base[0]):
        trail.append(base)
        return _follow(node["children"][1], base[0], trail)
    return base, True
