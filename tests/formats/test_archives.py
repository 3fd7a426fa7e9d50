import gzip
import io
import zipfile

import pytest
import xlsxwriter

from comporta.api.cancellation import Cancellation
from comporta.formats import archives
from comporta.model.errors import CancelledError, ComportaError
from tests.formats.reading import read


def csv(id):
    return f"id;nome\n{id};Pão\n".encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return content.getvalue()


def gzipped(data, name=""):
    with gzip.GzipFile(name, "wb", fileobj=(content := io.BytesIO()), mtime=0) as file:
        file.write(data)
    return content.getvalue()


def unmarked(name):
    """A zip whose one name has these bytes, and no mark of UTF-8."""
    return zipped({"x" * len(name): csv(1)}).replace(b"x" * len(name), name)


def in_directory(content, offset, value):
    at = content.index(b"PK\1\2") + offset
    return content[:at] + value + content[at + len(value) :]


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["id", 1])
    return content.getvalue()


@pytest.fixture
def names(tmp_path):
    """Reads the files, and gives each row's file by its id."""

    def names(files, kind="ExtractStaticCSV", **options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content)
        try:
            result = read(tmp_path, kind, Path="*", FileColumn="F", **options)
        finally:
            assert not [each for each in tmp_path.iterdir() if each.is_dir() and any(each.glob("*.csv"))]
        names.log = "\n".join(result.lines)
        return [(row[0], row[-1]) for row in result.rows]

    return names


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"v.CSV.GZ": gzipped(csv(1)) + gzipped(b"2;Sal\n")}, ["v.CSV.GZ"] * 2),
        ({"a.gz": gzipped(csv(1)), "b.csv": gzipped(csv(2)), "c.csv": csv(3)}, ["a.gz", "b.csv", "c.csv"]),
        ({"a.ZIP": zipped({"x/B.CSV": csv(2), "x/": b"", "x\\A.csv": csv(1)})}, ["a.ZIP/x/A.csv", "a.ZIP/x/B.CSV"]),
        ({"a.zip": zipped({"v.csv": csv(1)}), "b": zipped({"v.csv": csv(2)})}, ["a.zip/v.csv", "b/v.csv"]),
        ({"a.zip": zipped({"v.dat": csv(1), "LEIA-ME.txt": b"Bom dia"})}, ["a.zip/v.dat"]),
        (
            {"a.zip": zipped({"a.csv.gz": gzipped(csv(1)), "b.zip": zipped({"c.txt": csv(2)}), "d.zip": zipped({})})},
            ["a.zip/a.csv.gz", "a.zip/b.zip/c.txt"],
        ),
        ({"a.zip": zipped({"../../v.csv": csv(1)})}, ["a.zip/../../v.csv"]),
        ({"a.zip": unmarked("relação.csv".encode("cp850"))}, ["a.zip/relação.csv"]),
        ({"a.zip": unmarked("relac\u0327a\u0303o.csv".encode())}, ["a.zip/relação.csv"]),
    ],
)
def test_archives_give_their_files(names, files, expected):
    assert names(files) == list(enumerate(expected, 1))


def test_what_lies_beside_the_data_is_left_out_and_logged(names):
    beside = dict.fromkeys(["README.txt", "__MACOSX/x/._v.csv", "x/v.pdf", "x/~$v.csv"], b"\0\1")
    assert names({"a.zip": zipped({"x/v.csv": csv(1), **beside})}) == [(1, "a.zip/x/v.csv")]
    assert f"a.zip: these files were left out: {', '.join(beside)}." in names.log


@pytest.mark.parametrize(
    ("pattern", "ids"),
    [("v.csv", [5]), ("2026/*", [2]), ("2026/**/*.CSV", [2, 3]), ("**/v.csv", [1, 2, 3, 4, 5]), ("*.dat", [6])],
)
def test_members_chooses(names, pattern, ids):
    members = {"2025/v.csv": csv(1), "2026/V.csv": csv(2), "2026/v.pdf": b"\0", "2026/x/v.csv": csv(3)}
    members |= {"b.zip": zipped({"v.csv": csv(4), "w.csv": csv(7)}), "v.csv": csv(5), "v.dat": csv(6)}
    assert [id for id, _name in names({"a.zip": zipped(members)}, Members=pattern)] == ids


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.JSONL.gz", gzipped(b'{"id": 1}'), "a.JSONL.gz"),
        ("a.gz", gzipped(b'[{"id": 1}]', "dados.json"), "a.gz"),
        ("a.zip", zipped({"m.xlsx": workbook(), "m.pdf": b""}), "a.zip/m.xlsx"),
        ("a.xlsx.gz", gzipped(workbook()), "a.xlsx.gz"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_format_may_be_packed(names, name, content, place):
    assert names({name: content}, "ExtractFile") == [(1, place)]


ONE = zipped({"v.csv": csv(1)}, zipfile.ZIP_STORED)
REFUSED = {
    "holds no file to read. It has: a.pdf, b.pdf.": zipped({"a.pdf": b"", "b.pdf": b""}),
    "holds no file to read. It has: -.": zipped({}),
    "a.zip cannot be read": ONE[:-30],
    "a.zip/v.csv cannot be read: Bad CRC": ONE.replace(b"1;P", b"2;P"),
    "a.zip/v.csv.gz cannot be read": zipped({"v.csv.gz": gzipped(csv(1))[:-9]}),
    "a.zip/v.csv is encrypted": in_directory(ONE, 8, b"\1"),
    "list of files is incomplete": in_directory(zipped({"v.csv": csv(1), "w.csv": csv(2)}), 32, b"\x80"),
    "its list of files is": zipped({"b.zip": ONE, "v.csv": csv(2)}, zipfile.ZIP_STORED)[:-130],
    "File name in directory": in_directory(zipped({"v.csv": csv(1), "w.csv": csv(2)}), 48, b"x"),
    "the method deflate64": in_directory(ONE, 10, b"\x09"),
    "two files named v.csv": zipped({"v.csv": csv(1), "w.csv": csv(2)}).replace(b"w.csv", b"v.csv"),
    "more than 4 times": gzipped(gzipped(gzipped(gzipped(ONE)))),
    "with a.zip, the archives unpack to more than 1KB": in_directory(ONE, 24, b"\xff\xff"),
    "with a.zip/b.gz, the archives unpack to more than 1KB": zipped({"b.gz": gzipped(csv(1) * 100)}),
    "with a.zip/b.zip, the archives hold more than 3 files": zipped({"b.zip": zipped(dict.fromkeys("abc", b""))}),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_bad_archive_is_named(names, monkeypatch, words):
    monkeypatch.setenv("COMPORTA_UNPACK_LIMIT", "1KB")
    monkeypatch.setenv("COMPORTA_UNPACK_FILES", "3")
    with pytest.raises(ComportaError) as error:
        names({"a.zip": REFUSED[words]})
    assert words in str(error.value)


@pytest.mark.parametrize("event", ["cancel", "change"])
def test_unpacking_stops_on_a_cancel_or_a_change(names, tmp_path, monkeypatch, event):
    def check(_self):
        if list(tmp_path.glob("*/*.csv")):
            if event == "cancel":
                raise CancelledError
            with (tmp_path / "a.zip").open("ab") as file:
                file.write(b"\0")

    monkeypatch.setattr(archives, "_BLOCK", 4)
    monkeypatch.setattr(Cancellation, "check", check)
    with pytest.raises(ComportaError, match={"cancel": "(?i)cancel", "change": "a.zip changed while"}[event]):
        names({"a.zip": ONE})
