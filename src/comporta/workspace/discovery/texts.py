"""YAML for the few shapes that discovery writes. The library's writer would take seconds over a large database."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from comporta.model.refs import Ref
from comporta.model.values import Body

_PLAIN = re.compile(r"(?!(?:true|false|null|yes|no|on|off|y|n)\Z)[a-z_]\w*", re.IGNORECASE | re.ASCII)


def file_text(ref: Ref, tenant: int, body: Body, notes: Mapping[str, str]) -> str:
    """`notes` are comments, by the key that they stand above."""
    header = {"id": ref.id, "kind": ref.kind, "lumo": "v2", "tenantId": tenant}
    return "\n".join([*_lines(header, {}), "---", *_lines(body, notes), ""])


def _lines(body: Body, notes: Mapping[str, str]) -> Iterator[str]:
    for key, value in body.items():
        if key in notes:
            yield from (f"# {line}" for line in textwrap.wrap(_escaped(notes[key]), 110, break_on_hyphens=False))
        if isinstance(value, dict):
            yield f"{key}:"
            yield from (f"  {line}" for line in _lines(value, notes))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield f"{key}:"
            for item in value:
                yield from (f"{'    ' if place else '  - '}{line}" for place, line in enumerate(_lines(item, notes)))
        elif key.lower() == "sql" and value.replace("\n", "").isprintable():
            yield f"{key}: |"
            yield from (f"  {line}" for line in value.splitlines())
        else:
            yield f"{key}: {_inline(value)}"


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) or _PLAIN.fullmatch(value):
        return str(value)
    return '"' + _escaped(re.sub(r'["\\]', r"\\\g<0>", value)) + '"'


def _escaped(text: str) -> str:
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
