"""Writes the parts of the node pages that come from the options models. The text around them stays."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic.fields import FieldInfo

from comporta.model.shape import Shape
from comporta.nodes.kind import NodeKind
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import credential_types
from comporta.workspace.scaffolds import choices, is_shape

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"(?<=<!-- generated -->\n).*?(?=<!-- end -->)", re.DOTALL)


def _shapes(annotation: Any) -> list[type[Shape]]:
    return [annotation] if is_shape(annotation) else [shape for each in get_args(annotation) for shape in _shapes(each)]


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, "", [], {}) or isinstance(field.default, Shape):
        return ""
    return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`"


def _rows(shape: type[Shape], prefix: str = "", above: tuple[type[Shape], ...] = ()) -> Iterator[str]:
    for name, field in shape.model_fields.items():
        key = prefix + (field.alias or name)
        among = "One of " + ", ".join(f"`{each}`" for each in choices(field)) + "." if choices(field) else ""
        meaning = f"{field.description} {among}".strip().replace("|", "\\|").replace("*", "\\*")
        yield f"| `{key}` | {_default(field)} | {meaning} |"
        for inner in _shapes(field.annotation):
            if inner not in (*above, shape):
                yield from _rows(inner, f"{key}.", (*above, shape))


def _table(heading: str, shape: type[Shape]) -> str:
    return "\n".join([f"| {heading} | default | meaning |", "|---|---|---|", *_rows(shape)]) + "\n"


def _inputs(kind: NodeKind[Any]) -> str:
    least, most = kind.min_inputs, kind.max_inputs
    return f"{least} or more" if most is None else str(least or "none") if least == most else f"{least} to {most}"


def _reference(kind: NodeKind[Any]) -> str:
    text = f"{kind.summary} Inputs: {_inputs(kind)}.\n\n{_table('option', kind.options)}"
    if kind.source:
        config = _table("`config` key", credential_types()[kind.source].config)
        text += f"\nIts credential has `type: {kind.source}`.\n\n{config}"
    return text


def pages() -> dict[Path, str]:
    """As they should be."""
    kinds = sorted(node_kinds().values(), key=lambda kind: (not kind.extractor, kind.name))
    index = "".join(f"| [{kind.name}](nodes/{kind.name}.md) | {kind.summary} |\n" for kind in kinds)
    blocks = {DOCS / "nodes" / f"{kind.name}.md": _reference(kind) for kind in kinds}
    blocks[DOCS / "nodes.md"] = f"| kind | what it does |\n|---|---|\n{index}"

    def filled(path: Path) -> str:
        blank = f"# {path.stem}\n\n<!-- generated -->\n<!-- end -->\n"
        text = path.read_text(encoding="utf-8") if path.exists() else blank
        return _BLOCK.sub(lambda _found: f"{blocks[path]}\n", text)

    return {path: filled(path) for path in blocks}


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8", newline="\n")
