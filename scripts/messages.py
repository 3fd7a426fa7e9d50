"""Lists the source's messages in the Portuguese catalogue. New ones get an empty translation; gone ones leave."""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

PACKAGE = Path(__file__).parents[1] / "src" / "comporta"
CATALOGUE = PACKAGE / "locale" / "pt_BR.po"
_HEADER = b'msgid ""\nmsgstr ""\n"Language: pt_BR\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def source_messages() -> dict[str, str]:
    """Each message, with the first file that has it."""
    found: dict[str, str] = {}
    for file, _line, message, *_rest in extract_from_dir(PACKAGE, keywords={"_": None, "later": None}):
        found.setdefault(message, Path(file).as_posix())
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
