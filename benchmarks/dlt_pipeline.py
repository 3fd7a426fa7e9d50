"""Runs a dlt pipeline through Parquet load files, its quickest way into either destination."""

from pathlib import Path
from typing import Any

import dlt


def load(source: Any, destination: str, folder: Path, **how: Any) -> dlt.Pipeline:
    target = (
        dlt.destinations.duckdb(str(folder / "warehouse.duckdb"))
        if destination == "duckdb"
        else dlt.destinations.filesystem(str(folder / "lake"))
    )
    pipeline = dlt.pipeline("bench", pipelines_dir=str(folder / "state"), destination=target, dataset_name="erp")
    pipeline.run(source, loader_file_format="parquet", table_format="delta" if destination == "delta" else None, **how)
    return pipeline
