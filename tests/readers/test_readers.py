"""Polars and ClickHouse read what was loaded, whole and under filters. Python alone says what they should find."""

import pickle
import subprocess
import sys
from math import isnan

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.readers import engines
from tests.readers.history import ROWS, live
from tests.readers.rows import EDGES, TYPES, ordinary
from tests.support.project import Project

STAMPS = ["_flow_id", "_agent_id", "_run_id", "_loaded_at"]
MIDDLE = ordinary(ROWS // 2 + 12)


def is_nan(value):
    return isinstance(value, float) and isnan(value)


def at_edges():
    """Each file is asked for by its lowest and by its highest value: a bound that falls short loses that row."""
    for rows in EDGES:
        for name in list(TYPES)[1:]:
            if values := [row[name] for row in rows if row[name] is not None and not is_nan(row[name])]:
                yield from [(name, "<=", min(values)), (name, ">=", max(values))]


def filters(step, stage):
    last = stage.rows[-1]
    match step:
        case "replace_all":
            return [(name, ">=", value) for name, value in MIDDLE.items() if value is not None]
        case "append":
            nulls = [(name, test, None) for name in ("FLAG", "WALL", "TEXT") for test in ("IS NULL", "IS NOT NULL")]
            return [*at_edges(), *nulls]
        case "compaction" | "vacuum":
            return [each for each in at_edges() if each[0] in ("WALL", "INSTANT", "TEXT")][step == "vacuum" :: 3]
        case "widening":
            return [("COUNT", ">", 2**31), ("CENTS", "=", last["CENTS"]), ("CENTS", "<=", MIDDLE["CENTS"])]
        case "added column" | "undo":
            return [("LATE", "IS NULL", None), ("LATE", "IS NOT NULL", None), ("LATE", ">=", "u")]
    return [("ID", "=", 5), ("DAY", "<", MIDDLE["DAY"]), ("INSTANT", ">", MIDDLE["INSTANT"]), ("BIG", "IS NULL", None)]


def matches(found, test, value):
    if test not in engines.COMPARISONS:
        return (found is None) == (test == "IS NULL")
    return found is not None and engines.COMPARISONS[test](found, value)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPORTA_CONFIG", str(folder / "config"))
        patch.setattr(Project, "on_s3", False)
        return live(Project(folder / "workspace"), patch, folder / "copies")


def ask(engine, stages):
    """ClickHouse reads only under its working folder."""
    folder = stages["append"].folder.parent
    questions = {step: (str(stage.folder), filters(step, stage)) for step, stage in stages.items()}
    (folder / "questions").write_bytes(pickle.dumps(questions))
    command = [sys.executable, engines.__file__, engine, "questions", "answers"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return pickle.loads((folder / "answers").read_bytes())


def differences(engine, step, stage, whole, found):
    assert sorted(whole.column_names) == sorted([*stage.types, *STAMPS])
    assert not any(whole[stamp].null_count for stamp in STAMPS)
    whole = whole.sort_by("ID")
    for name, type in stage.types.items():
        assert whole[name].type in {type, *ALIKE.get(type, ())}, (step, name)
        expected = pa.chunked_array([[row.get(name) for row in stage.rows]], type)
        # As text, NaN equals itself and -0.0 is not 0.0.
        shown = pa.string() if pa.types.is_floating(type) else type
        if not whole[name].cast(shown).equals(expected.cast(shown)):
            yield step, name
    for (name, test, value), ids in zip(filters(step, stage), found, strict=True):
        expected = [row["ID"] for row in stage.rows if matches(row.get(name), test, value)]
        if engine == "polars" and test in (">", ">="):
            # It ranks NaN above every number.
            expected += [row["ID"] for row in stage.rows if is_nan(row.get(name))]
        if sorted(ids) != sorted(expected):
            yield step, name, test, repr(value)[:60], sorted({*ids} ^ {*expected})[:5]


ALIKE = {
    pa.string(): [pa.large_string(), pa.binary()],
    pa.binary(): [pa.large_binary()],
    # ClickHouse has no time without a zone.
    pa.timestamp("us"): [pa.timestamp("us", "UTC")],
}


def test_other_engines_read_the_same_rows(stages):
    """One test, so that parallel workers do not each load the tables."""
    files = [pq.read_metadata(path) for path in stages["replace_all"].folder.glob("*.parquet")]
    assert sum(file.num_row_groups > 1 for file in files) > 1
    assert list((stages["undo"].folder / "_delta_log").glob("*.checkpoint.parquet"))
    assert not (stages["vacuum"].folder / "_delta_log" / f"{0:020}.json").exists()
    wrong = [
        (engine, *difference)
        for engine in ("polars", "clickhouse")
        for step, answer in ask(engine, stages).items()
        for difference in differences(engine, step, stages[step], *answer)
    ]
    assert not wrong, "\n".join(map(str, wrong))
