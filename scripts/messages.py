"""Lists the source's messages in the Portuguese catalogue. New ones get an empty translation; gone ones leave."""

import ast
from pathlib import Path

from babel.messages.catalog import Catalog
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


if __name__ == "__main__":
    write(translations())
    print(f"To translate in {CATALOGUE}: {sum(not text for text in translations().values())}")
