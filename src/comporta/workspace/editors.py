"""Puts the JSON Schemas where an editor finds them.

The editor's settings name them, rather than a `# yaml-language-server` line in each file: such a line holds for one
YAML document, so a file would need two, and the one atop a Lumo export leaves its body to these settings.
"""

import json
import re
import textwrap
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from comporta.model.errors import ComportaError
from comporta.model.i18n import language
from comporta.model.refs import FOLDERS
from comporta.nodes.registry import node_kinds
from comporta.sources.registry import SERVICES, sources
from comporta.workspace.folder import PRIVATE, WorkspaceFolder, write_whole

SCHEMAS, SETTINGS = f"{PRIVATE}/schemas", ".vscode/settings.json"
_STAMP = f"{SCHEMAS}/made-by.txt"
_KEY = "yaml.schemas"
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|//[^\n]*\n|/\*.*?\*/)*+\{", re.DOTALL)
_CLOSING = re.compile(rb"(?:\s|//[^\n]*\n|/\*.*?\*/)*+\}", re.DOTALL)


def equip(folder: WorkspaceFolder) -> bool:
    """Writes the schemas and adds them to the editor's settings, and returns whether those name them now."""
    refresh(folder, always=True)
    try:
        return _name_schemas(folder.root / SETTINGS)
    except OSError:
        return False


def _name_schemas(path: Path) -> bool:
    text = (path.read_bytes() if path.exists() else b"") or b"{}\n"
    if f'"{_KEY}"'.encode() in text or not (opening := _OPENING.match(text)):
        return SCHEMAS.encode() in text
    before, after = text[: opening.end()], text[opening.end() :]
    entry = f"\n{_setting()}" + ("\n" if _CLOSING.match(after) else ",")
    write_whole(path, before + entry.encode().replace(b"\n", b"\r\n" if b"\r\n" in text else b"\n") + after)
    return True


def refresh(folder: WorkspaceFolder, always: bool = False) -> None:
    """Rewrites the schemas after an upgrade or a new plug-in. It fails no command if it cannot."""
    with suppress(OSError, ComportaError):
        stamp, maker = folder.root / _STAMP, _maker()
        if always or not stamp.is_file() or stamp.read_bytes() != maker:
            for kind in FOLDERS:
                write_whole(folder.root / SCHEMAS / f"{kind}.json", _schema_text(kind, language(), maker))
            write_whole(stamp, maker)


def _setting() -> str:
    lines = [f'"./{SCHEMAS}/{kind}.json": ["{name}/**/*.yaml", "{name}/**/*.yml"]' for kind, name in FOLDERS.items()]
    return textwrap.indent(f'"{_KEY}": {{\n  ' + ",\n  ".join(lines) + "\n}", "  ")


def _maker() -> bytes:
    return " ".join(["comporta", version("comporta"), *node_kinds(), *sources(), *SERVICES]).encode()


@cache
def _schema_text(kind: str, _language: str, _maker: bytes) -> bytes:
    """A kind's schema as JSON. The last two arguments are only the cache's key."""
    from comporta.workspace.schemas import file_schema

    return json.dumps(file_schema(kind), ensure_ascii=False, indent=1).encode()
