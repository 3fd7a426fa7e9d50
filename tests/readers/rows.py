"""A source's rows, as plain Python values. They are also what every reader must give back."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from math import inf, nan

import pyarrow as pa

ODD = 'PREÇO (R$), "A"; B=1'
DOTTED = "A.B"
TYPES = {
    "ID": pa.int64(),
    "FLAG": pa.bool_(),
    "TINY": pa.int8(),
    "SMALL": pa.int16(),
    "COUNT": pa.int32(),
    "BIG": pa.int64(),
    "SINGLE": pa.float32(),
    "REAL": pa.float64(),
    "CENTS": pa.decimal128(9, 2),
    "MONEY": pa.decimal128(18, 4),
    "HUGE": pa.decimal128(38, 10),
    "DAY": pa.date32(),
    "WALL": pa.timestamp("us"),
    "INSTANT": pa.timestamp("us", "UTC"),
    "WORD": pa.string(),
    "TEXT": pa.string(),
    "BYTES": pa.binary(),
    ODD: pa.int32(),
    DOTTED: pa.int32(),
}


def ordinary(id, edition=0):
    """Most values rise with the id, so that statistics tell the files apart. Each column has its own nulls."""
    noise = (id * 2654435761 + edition) % 2**32
    moment = datetime(2026, 1, 1) + timedelta(minutes=20 * id, microseconds=noise % 10**6)
    values = {
        "FLAG": noise % 3 == 0,
        "TINY": id // 100 % 256 - 128,
        "SMALL": id - 5000,
        "COUNT": id * 1000 + edition,
        "BIG": 2**53 + id * 2**33 + noise,
        "SINGLE": id / 4,
        "REAL": id / 7,
        "CENTS": Decimal(id * 7 - 900).scaleb(-2),
        "MONEY": Decimal(10**17 + id).scaleb(-4),
        "HUGE": Decimal(f"{10**27 + id}.{noise:010}"),
        "WALL": moment,
        "INSTANT": (moment + timedelta(hours=3)).replace(tzinfo=UTC),
        "WORD": ("ação", "Zebra", "", "日本", "a ")[noise % 5],
        "TEXT": f"nº {id:06} {noise:x}",
        "BYTES": noise.to_bytes(4),
        ODD: id,
        DOTTED: -id,
    }
    spared = {name: None if (id + place) % 23 == 0 else value for place, (name, value) in enumerate(values.items())}
    return {"ID": id, "DAY": moment.date(), **spared}


def _times(*values):
    return {"WALL": values, "INSTANT": [value.replace(tzinfo=UTC) for value in values]}


def _file(number, **columns):
    pairs = enumerate(zip(*columns.values(), strict=True))
    return [
        dict.fromkeys(TYPES) | {"ID": 10 * number + place} | dict(zip(columns, values, strict=True))
        for place, values in pairs
    ]


# Each is loaded by itself, so its two rows are a file's lowest and highest.
EDGES = [
    _file(
        1,
        FLAG=[False, False],
        TINY=[-128, -127],
        SMALL=[-(2**15), -1],
        COUNT=[-(2**31), -1],
        BIG=[-(2**63), 2**63 - 1],
        SINGLE=[-inf, nan],
        REAL=[nan, -1.5],
        CENTS=[Decimal("-9999999.99"), Decimal("-0.01")],
        MONEY=[Decimal("-99999999999999.9999"), Decimal("-0.0001")],
        HUGE=[Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal("-1E-10")],
        DAY=[date.min, date(1582, 10, 10)],
        **_times(datetime.min, datetime(1, 1, 1, 0, 0, 0, 1)),
        TEXT=["", " "],
        BYTES=[b"", b"\0"],
    ),
    _file(
        2,
        FLAG=[True, True],
        TINY=[126, 127],
        SMALL=[0, 2**15 - 1],
        COUNT=[0, 2**31 - 1],
        BIG=[2**53, 2**53 + 1],
        SINGLE=[0.1875, inf],
        REAL=[0.1, 1.7976931348623157e308],
        CENTS=[Decimal("0.10"), Decimal("9999999.99")],
        MONEY=[Decimal("99999999999999.9998"), Decimal("99999999999999.9999")],
        HUGE=[Decimal("9" * 28 + "." + "9" * 9 + "8"), Decimal("9" * 28 + "." + "9" * 10)],
        DAY=[date(9999, 12, 30), date.max],
        **_times(datetime(9999, 12, 31, 23, 59, 59, 999001), datetime.max),
        TEXT=["x" * 64 + "a", "x" * 5000 + "b"],
        BYTES=[b"\xff", b"\xff" * 100],
    ),
    _file(
        3,
        REAL=[nan, nan],
        DAY=[date(1899, 12, 30), date(1969, 12, 31)],
        **_times(datetime(1969, 12, 31, 23, 59, 59, 998500), datetime(1969, 12, 31, 23, 59, 59, 999500)),
        TEXT=["\uffee", "😀" * 64],
    ),
    _file(
        4,
        REAL=[-0.0, 5e-324],
        **_times(datetime(2026, 3, 1, 0, 0, 0, 1), datetime(2026, 3, 1, 0, 0, 0, 999)),
        TEXT=["a\0b", "ação 'd\\' \"e\"\n"],
        **{ODD: [1, 2], DOTTED: [3, 4]},
    ),
    _file(5, **_times(datetime(2026, 3, 1, 0, 0, 0, 1000), datetime(2026, 3, 1, 23, 59, 59, 999999))),
    _file(6, FLAG=[None, None]),
]
