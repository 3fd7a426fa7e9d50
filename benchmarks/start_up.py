"""`--help`, and `lint` of the 200 flows that discover writes for an ERP, against a bare import of Typer."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.bed import Bed, answer, comporta
from benchmarks.measuring import Measure, measure, require_equal, summary

HERE = Path(__file__).parent
_FLOWS = 200


def _discovered(bed: Bed) -> Path:
    bed.psql("-f", HERE / "erp.sql")
    root = bed.folder / "discovered"
    root.mkdir()
    comporta(root, "init", "1", "--timezone", "America/Sao_Paulo")
    header = {"id": 1, "kind": "credential", "lumo": "v2", "tenantId": 1}
    body = {"nome": "erp", "key": "erp", "type": "postgresql", "config": bed.config}
    (root / "credentials" / "erp--1.yaml").write_text("\n---\n".join(map(json.dumps, (header, body))))
    comporta(root, "push")
    comporta(root, "discover", "erp")
    flows = [path.read_text(encoding="utf-8") for path in (root / "flows").iterdir()]
    counts = [sum(f"load_type: {kind}\n" in text for text in flows) for kind in ("Total", "Incremental")]
    require_equal("the number of Total and Incremental flows", counts, [180, 20])
    return root


def _help() -> Measure:
    measured = measure([Path(sys.executable).with_name("comporta"), "--help"])
    require_equal("whether the help lists lint", "\n  lint " in measured.output, True)
    return measured


def _lint(root: Path) -> Measure:
    measured = comporta(root, "lint")
    report = answer(measured)
    folders = [result["path"].partition("/")[0] for result in report["results"]]
    found = folders.count("flows"), folders.count("tables"), report["errorCount"], report["warningCount"]
    require_equal("lint's flows, tables, errors and warnings", found, (_FLOWS, _FLOWS, 0, 0))
    return measured


def run(bed: Bed, repeats: int) -> None:
    """`bed` is an empty database."""
    bare = '`python -c "import typer"`'
    contenders: dict[str, Callable[[], Measure]] = {
        bare: partial(measure, [sys.executable, "-c", "import typer"]),
        "`comporta --help`": _help,
        f"`comporta lint`, {_FLOWS} flows and their tables": partial(_lint, _discovered(bed)),
    }
    measures: dict[str, list[Measure]] = {name: [] for name in contenders}
    # A tenth of a second is easily disturbed, and cheap to repeat.
    rounds = repeats * 5
    for _round in range(rounds):
        for name, contender in contenders.items():
            measures[name].append(contender())

    results = {name: summary(each) for name, each in measures.items()}
    print(f"\nStart-up; medians of {rounds}.\n")
    print("| | seconds | time against the bare import | peak MB |\n|---|--:|--:|--:|")
    for name, each in results.items():
        print(f"| {name} | {each.seconds:.3f} | {each.seconds / results[bare].seconds:.1f} | {each.megabytes:.0f} |")
