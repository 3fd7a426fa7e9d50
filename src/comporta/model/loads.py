"""The load pairs: which write mode goes with which load type, and why the others do not."""

from typing import Literal

from comporta.model.i18n import _, later

LoadType = Literal["Total", "Temporal", "Incremental"]
WriteMode = Literal["replace_all", "replace_window", "upsert", "append"]

_NO_WINDOW = later("there is no window to replace; only a Temporal flow has one")
_DUPLICATES = later("each run brings the same rows again, so it duplicates them on every run")
_ERASES = later("the run brings only part of the source, so replacing everything erases history")

REFUSED: dict[tuple[LoadType, WriteMode], str] = {
    ("Total", "replace_window"): _NO_WINDOW,
    ("Total", "upsert"): later("it misses deletions: a row that left the source would stay in the table"),
    ("Total", "append"): _DUPLICATES,
    ("Temporal", "replace_all"): _ERASES,
    ("Temporal", "append"): _DUPLICATES,
    ("Incremental", "replace_all"): _ERASES,
    ("Incremental", "replace_window"): _NO_WINDOW,
}


def default_mode(load_type: LoadType, *, unique: bool) -> WriteMode:
    if load_type == "Incremental":
        return "upsert" if unique else "append"
    return "replace_all" if load_type == "Total" else "replace_window"


def pair_refusal(load_type: LoadType, mode: WriteMode) -> str | None:
    """Why no table can take this pair, if that is so."""
    if reason := REFUSED.get((load_type, mode)):
        return _(
            "{load_type} with {mode} is refused: {reason}. Remove write_mode, or change load_type.",
            load_type=load_type,
            mode=mode,
            reason=_(reason),
        )
    return None


def table_refusal(mode: WriteMode, table: str, *, unique: bool, datalake: bool) -> str | None:
    """Why this table cannot take the mode, if that is so."""
    if mode == "upsert" and datalake:
        return _(
            "upsert is refused: {table} is a datalake table. "
            "Remove write_mode and the table's key, and list the key in the sink's PrimaryKeys.",
            table=table,
        )
    if mode == "upsert" and not unique:
        return _(
            "upsert is refused: {table} has no unique key, so a changed row would be added beside the old one. "
            "Give the table key_type: unique and key_columns.",
            table=table,
        )
    if mode == "append" and unique:
        return _(
            "append is refused: {table} has a unique key, which appending would break. Use write_mode: upsert.",
            table=table,
        )
    return None
