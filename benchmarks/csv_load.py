"""A Brazilian CSV file: DuckDB to Parquet when told every option, and Comporta when told none."""

import shutil
import sys
from pathlib import Path

from benchmarks.bed import comporta, location, make_workspace
from benchmarks.measuring import Measure, measure, require_equal, summary

COLUMNS = {
    "ID": "BIGINT",
    "CPF": "VARCHAR",
    "CLIENTE": "VARCHAR",
    "CIDADE": "VARCHAR",
    "EMISSÃO": "DATE",
    "ALTERADO_EM": "TIMESTAMP",
    "QUANTIDADE": "BIGINT",
    "PREÇO": "DECIMAL(18, 2)",
    "TOTAL": "DECIMAL(18, 2)",
    "OBSERVAÇÃO": "VARCHAR",
}
_ROWS = """SELECT i, lpad((hash(i, 1) % 100000000000)::varchar, 11, '0'),
    ['João', 'Conceição', 'André', 'Márcia', 'Luís'][i % 5 + 1] || ' Araújo ' || hash(i, 2) % 200000,
    ['São Paulo', 'Brasília', 'Goiânia', 'Maceió', 'Florianópolis', 'Recife'][(hash(i, 3) % 6)::int + 1],
    strftime(date '2022-01-01' + (hash(i, 4) % 1500)::int, '%d/%m/%Y'),
    strftime(timestamp '2022-01-01' + to_seconds(hash(i, 5) % 130000000), '%d/%m/%Y %H:%M:%S'),
    hash(i, 6) % 50 + 1,
    format('{{}},{{:02}}', hash(i, 7) % 900, hash(i, 8) % 100),
    format('{{}},{{:02}}', (hash(i, 9) % 90000)::int - 500, hash(i, 10) % 100),
    CASE WHEN i % 50 = 0 THEN 'Entregar à tarde; portão 2' WHEN i % 4 = 0 THEN 'Não há pendências' END
    FROM range(1, {rows} + 1) AS numbers(i)"""


def _duckdb(sql: str) -> Measure:
    """Prints the first row of the result."""
    script = "import sys, duckdb; print(duckdb.execute(sys.argv[1]).fetchone())"
    return measure([sys.executable, "-c", script, f"SET enable_progress_bar = false; {sql}"])


def _fingerprint(parquet: Path) -> str:
    values = ", ".join(f'"{name}"::{type}' for name, type in COLUMNS.items())
    types = ", ".join(f'any_value(typeof("{name}"))[:7]' for name in COLUMNS)
    return _duckdb(f"SELECT count(*), sum(hash({values})), {types} FROM '{parquet}'").output


def _by_duckdb(file: Path, folder: Path) -> tuple[Measure, Path]:
    options = f"""auto_detect = false, header = true, delim = ';', quote = '"', escape = '"', decimal_separator = ',',
        dateformat = '%d/%m/%Y', timestampformat = '%d/%m/%Y %H:%M:%S', columns = {COLUMNS}"""
    return _duckdb(f"COPY (FROM read_csv('{file}', {options})) TO '{folder}/all.parquet'"), folder / "all.parquet"


def _by_comporta(file: Path, folder: Path) -> tuple[Measure, Path]:
    node = {"internalId": "csv", "kind": "ExtractStaticCSV", "options": {"Path": str(file)}}
    make_workspace(folder, [node], {}, {"load_type": "Total"})
    return comporta(folder, "flow", "run", "flow:1"), Path(location(folder).removeprefix("file://")) / "*.parquet"


def run(folder: Path, rows: int, repeats: int) -> None:
    file = folder.resolve() / "sales.csv"
    names = ", ".join(f'"{name}"' for name in COLUMNS)
    _duckdb(f"COPY (FROM ({_ROWS.format(rows=rows)}) AS t({names})) TO '{file}' (DELIMITER ';', NEW_LINE '\\r\\n')")
    contenders = {"DuckDB, told every option": _by_duckdb, "Comporta, told none": _by_comporta}
    measures: dict[str, list[Measure]] = {name: [] for name in contenders}
    expected = None
    for _round in range(repeats):
        for name, contender in contenders.items():
            output = file.with_name("csv")
            output.mkdir()
            measured, parquet = contender(file, output)
            found = _fingerprint(parquet)
            require_equal(name, found, expected := expected or found)
            shutil.rmtree(output)
            measures[name].append(measured)
            print(f"  {name}: {measured.seconds:.1f} s", flush=True)

    results = {name: summary(each) for name, each in measures.items()}
    floor = results["DuckDB, told every option"].seconds
    print(f"\nA CSV file of {rows:,} rows and {file.stat().st_size / 1e6:.0f} MB; both gave the same values.\n")
    print("| | seconds | time against DuckDB | peak MB |\n|---|--:|--:|--:|")
    for name, each in results.items():
        print(f"| {name} | {each.seconds:.1f} | {each.seconds / floor:.2f} | {each.megabytes:.0f} |")
    file.unlink()
