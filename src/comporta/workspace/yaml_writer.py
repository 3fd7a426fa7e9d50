"""Writes resource files, keeping the comments and the order of those that exist."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import RoundTripConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import LiteralScalarString

from comporta.model.bodies import Where
from comporta.model.refs import Ref
from comporta.model.values import Body, digest
from comporta.workspace.yaml_reader import parse
from comporta.workspace.yaml_text import UnreadableError, halves

_IDENTITIES = ("internalId", "key", "flow_etl_id")


class _Representer(RoundTripRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return getattr(getattr(data, "anchor", None), "value", None) is None


@dataclass(frozen=True)
class _Verbatim:
    """A number or a time as it was written. The library would print it anew, less some digits."""

    tag: str
    text: str


class _Constructor(RoundTripConstructor):
    pass


for _kind in ("int", "float", "timestamp"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _self, node: _Verbatim(str(node.tag), node.value))
_Representer.add_representer(_Verbatim, lambda self, value: self.represent_scalar(value.tag, value.text))
_Representer.add_representer(Decimal, lambda self, value: self.represent_scalar("tag:yaml.org,2002:float", str(value)))


def _yaml(like: str = "") -> YAML:
    yaml = YAML()
    yaml.Constructor, yaml.Representer = _Constructor, _Representer
    yaml.preserve_quotes = True
    yaml.brace_single_entry_mapping_in_flow_sequence = True
    yaml.width = 4096
    flush_lists = re.search(r"^( *)[^\s#-][^\n]*:\n\1- ", like, re.MULTILINE)
    yaml.indent(mapping=2, sequence=2 if flush_lists else 4, offset=0 if flush_lists else 2)
    return yaml


def dump(value: Any, like: str = "") -> str:
    output = io.StringIO()
    _yaml(like).dump(value if like else _styled(value), output)
    return output.getvalue()


def _styled(value: Any) -> Any:
    match value:
        case dict():
            return {key: _styled(item) for key, item in value.items()}
        case list():
            return [_styled(item) for item in value]
        case str() if "\n" in value and value.replace("\n", "").replace("\t", "").isprintable():
            return LiteralScalarString(value)
    return value


def header(ref: Ref, tenant: int) -> str:
    fields = {"id": ref.id} if ref.id else {}
    return dump({**fields, "kind": ref.kind, "lumo": "v2", "tenantId": tenant}) + "---\n"


def rewritten(text: str, body: Body) -> str:
    """The file's text with this body."""
    text = _without_keys(text, body)
    head, document = parse(text)
    if digest(document.value) == digest(body):
        return text
    top, rest = halves(text, head)
    try:
        tree = next(iter(_yaml().load_all(rest)))
        edited = top + dump(_merged(tree, document.value, body), like=rest)
        if digest(parse(edited)[1].value) == digest(body):
            return _new_keys_raised(edited, document.value)
    except (YAMLError, UnreadableError):
        pass
    # As when aliases tie places together that must now differ. The comments lose their places, not their words.
    fresh = dump(body)
    comments = [found[1] for found in re.finditer(r"(?:^|[ \t])(#.*)", rest, re.MULTILINE) if found[1] not in fresh]
    return top + "".join(f"{comment}\n" for comment in comments) + fresh


def _new_keys_raised(text: str, old: Body) -> str:
    """The library adds a key below the blank lines and comments that lead to whatever follows its map."""
    document, lines = parse(text)[1], text.split("\n")
    added = [document.places[where] for where in _gone(document.value, old, ()) if where in document.spans]
    for line, column in sorted(added):
        at = line - 1
        outer = re.compile(rf" *| {{0,{max(column - 2, 0)}}}#.*")
        while column > 1 and lines[at][: column - 1].isspace() and outer.fullmatch(lines[at - 1]):
            lines[at - 1], lines[at] = lines[at], lines[at - 1]
            at -= 1
    # A value of several lines may have lost its first.
    with suppress(UnreadableError):
        if digest(parse(raised := "\n".join(lines))[1].value) == digest(document.value):
            return raised
    return text


def _without_keys(text: str, body: Body) -> str:
    """Cut from the text itself: the library drops the comments that follow a deleted key."""
    document = parse(text)[1]
    spans = sorted(document.spans[where] for where in _gone(document.value, body, ()) if where in document.spans)
    cut = text
    for start, end in reversed(spans):
        end = start + len(cut[start:end].rstrip())
        # Between braces, a comma goes with the pair. One that is left last is valid YAML.
        if comma := re.match(r"[ \t]*,[ \t]*", cut[end:]):
            end += comma.end()
        elif re.match(r"[ \t]*\}", cut[end:]) and (comma := re.search(r",[ \t]*\Z", cut[:start])):
            start = comma.start()
        line_start = cut.rfind("\n", 0, start) + 1
        tail, newline, following = cut[end:].partition("\n")
        line = (cut[line_start:start] + tail.lstrip()).rstrip()
        cut = cut[:line_start] + (line + newline if line else "") + following
    try:
        return cut if len(parse(cut)) == 2 else text
    except UnreadableError:
        return text


def _gone(old: Any, new: Any, where: Where) -> Iterator[Where]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            yield from _gone(old[key], new[key], (*where, key)) if key in new else [(*where, key)]
    elif isinstance(old, list) and isinstance(new, list):
        for place, index in enumerate(_counterparts(old, new)):
            if index is not None:
                yield from _gone(old[index], new[place], (*where, index))


def _counterparts(old: list[Any], new: list[Any]) -> list[int | None]:
    """For each new item, the index of the old one that it continues."""

    def identity(item: Any) -> str:
        named = isinstance(item, dict) and next((item[key] for key in _IDENTITIES if key in item), None)
        return digest(named or item)

    free = {index: identity(item) for index, item in enumerate(old)}
    found: list[int | None] = []
    for wanted in map(identity, new):
        found.append(next((index for index, name in free.items() if name == wanted), None))
        if found[-1] is not None:
            del free[found[-1]]
    return [place if index is None and place in free else index for place, index in enumerate(found)]


def _merged(tree: Any, old: Any, new: Any) -> Any:
    """`tree` is `old` with its comments and styles."""
    if digest(old) == digest(new):
        return tree
    if isinstance(old, dict) and isinstance(new, dict) and list(tree) == list(old):
        for key in old.keys() - new.keys():
            del tree[key]
        for key, value in new.items():
            tree[key] = _merged(tree[key], old[key], value) if key in old else _styled(value)
        return tree
    if isinstance(old, list) and isinstance(new, list):
        indexes = _counterparts(old, new)
        items = [
            _styled(item) if index is None else _merged(tree[index], old[index], item)
            for index, item in zip(indexes, new, strict=True)
        ]
        comments = {place: tree.ca.items[index] for place, index in enumerate(indexes) if index in tree.ca.items}
        list.__setitem__(tree, slice(None), items)
        tree.ca.items.clear()
        tree.ca.items.update(comments)
        return tree
    return _styled(new)
