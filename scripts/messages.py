"""Lists the source's messages in the Portuguese catalogue, and compiles that for gettext.

New messages get an empty translation, and those that are gone leave. Run it again after translating.
"""

import ast
from datetime import UTC, datetime
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

PACKAGE = Path(__file__).parents[1] / "src" / "comporta"
CATALOGUE = PACKAGE / "locale" / "pt_BR.po"
_HEADER = b'msgid ""\nmsgstr ""\n"Language: pt_BR\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def source_messages() -> dict[str, str]:
    """Each message, with the first file that has it."""
    found: dict[str, str] = {}
    # Babel's own reader would miss the calls inside f-strings.
    for file in sorted(PACKAGE.rglob("*.py"), key=lambda path: (path.parent.parts, path.name)):
        calls = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Call)]
        for call in sorted(calls, key=lambda node: (node.lineno, node.col_offset)):
            match call:
                case ast.Call(ast.Name("_" | "later"), [ast.Constant(str(message)), *_rest]):
                    found.setdefault(message, file.relative_to(PACKAGE).as_posix())
    return found


def translations() -> dict[str, str]:
    with CATALOGUE.open("rb") as file:
        return {entry.id: entry.string for entry in read_po(file) if entry.id}


def write(known: dict[str, str]) -> None:
    catalogue = Catalog("pt_BR")
    for message, file in source_messages().items():
        catalogue.add(message, known.get(message, ""), locations=[(file, None)]).flags.clear()
    with CATALOGUE.open("wb") as file:
        file.write(_HEADER)
        write_po(file, catalogue, width=120, omit_header=True)


def compile_catalogue() -> None:
    # A fixed date, so that the same translations give the same bytes.
    catalogue = Catalog("pt_BR", creation_date=datetime(2026, 1, 1, tzinfo=UTC))
    for message, text in translations().items():
        catalogue.add(message, text)
    with CATALOGUE.with_suffix(".mo").open("wb") as file:
        write_mo(file, catalogue)


if __name__ == "__main__":
    write(translations())
    compile_catalogue()
    print(f"To translate in {CATALOGUE}: {sum(not text for text in translations().values())}")
