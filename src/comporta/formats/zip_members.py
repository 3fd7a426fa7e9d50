"""Names a zip's files, and chooses those that a node reads."""

import re
import unicodedata
from zipfile import ZipFile, ZipInfo

from comporta.formats.patterns import matching_names
from comporta.formats.text import encoding_of
from comporta.model.errors import DataError
from comporta.model.i18n import _

_UTF8_NAME = 0x800
_LITTER = re.compile(r"(^|/)(__MACOSX/|(\.|~\$)[^/]*$|(thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
_README = re.compile(r"(^|/)_?((read|leia)[-_ ]?me[^/.]*|licen[sc]e)(\.txt|\.md)?$", re.IGNORECASE)
_BARE_GZIP = re.compile(r"(^|/)[^./]*\.gz$", re.IGNORECASE)


def is_workbook(archive: ZipFile) -> bool:
    names = set(archive.namelist())
    return "[Content_Types].xml" in names or {"mimetype", "content.xml"} <= names


def named_members(archive: ZipFile, place: str) -> dict[str, ZipInfo]:
    """Its files, in the order of their names."""
    # A name that is not marked as UTF-8 may be so all the same; zipfile has read it as cp437.
    unmarked = {
        each: each.orig_filename.encode("cp437") for each in archive.infolist() if not each.flag_bits & _UTF8_NAME
    }
    encoding = encoding_of(b"\n".join(unmarked.values()), ("cp850", "utf-8"))
    named: dict[str, ZipInfo] = {}
    for member in archive.infolist():
        name = unmarked[member].decode(encoding, "backslashreplace") if member in unmarked else member.filename
        name = unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").replace("\0", "")
        if not name.endswith("/") and named.setdefault(name, member).CRC != member.CRC:
            raise DataError(
                _("{file} holds two files named {name}.", file=place, name=name), _("Zip it again with one of them.")
            )
    return dict(sorted(named.items()))


def chosen(names: list[str], endings: tuple[str, ...], pattern: str | None, within: str) -> dict[str, str | None]:
    """The names to unpack, each with the pattern that is still to choose inside it."""
    names = [name for name in names if not _LITTER.search(name)]
    if pattern is None:
        data = [name for name in names if not _README.search(name)]
        known = [name for name in data if _may_be_read(name, endings)]
        return dict.fromkeys(known or (data if len(data) == 1 and not within else []))
    glob = pattern.replace("\\", "/").removeprefix("./").lstrip("/")
    matched = [name.removeprefix(within) for name in matching_names(glob, [within + name for name in names])]
    # A pattern with an ending has said what to read.
    taken = set(matched if "." in glob.rpartition("/")[2] else chosen(matched, endings, None, "") or matched)
    return {
        name: None if name in taken else pattern
        for name in names
        if name in taken or ("/" in glob and name.lower().endswith(".zip"))
    }


def _may_be_read(name: str, endings: tuple[str, ...]) -> bool:
    return name.lower().removesuffix(".gz").endswith((*endings, ".zip")) or bool(_BARE_GZIP.search(name))
