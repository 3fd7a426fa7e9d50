"""The kinds of load and the write modes, with their traits, and which mode goes with which kind."""

from typing import Literal, NamedTuple

from comporta.model.i18n import _, later

LoadType = Literal["Total", "Temporal", "Incremental"]
WriteMode = Literal["replace_all", "replace_window", "upsert", "append"]


class LoadKind(NamedTuple):
    """What a `load_type` means."""

    keyed_mode: WriteMode
    """The default write mode for a table with a unique key."""
    keyless_mode: WriteMode
    has_window: bool = False
    has_cursor: bool = False

    @property
    def partial(self) -> bool:
        """Whether a run reads only a part of the source, which `load_type_column` marks off."""
        return self.has_window or self.has_cursor


class ModeTraits(NamedTuple):
    """What a `write_mode` does. Its plan is in warehouse/plans/load.py."""

    removes_rows: bool = False
    """Stored rows that do not arrive again leave the table."""
    by_window: bool = False
    """It removes only the rows in the run's window."""
    needs_key: bool = False
    """It finds the stored row to change by its key."""
    only_adds: bool = False
    """It never changes a stored row."""


KINDS: dict[LoadType, LoadKind] = {
    "Total": LoadKind("replace_all", "replace_all"),
    "Temporal": LoadKind("replace_window", "replace_window", has_window=True),
    "Incremental": LoadKind("upsert", "append", has_cursor=True),
}
MODES: dict[WriteMode, ModeTraits] = {
    "replace_all": ModeTraits(removes_rows=True),
    "replace_window": ModeTraits(removes_rows=True, by_window=True),
    "upsert": ModeTraits(needs_key=True),
    "append": ModeTraits(only_adds=True),
}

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
    return KINDS[load_type].keyed_mode if unique else KINDS[load_type].keyless_mode


def table_refusal(mode: WriteMode, table: str, *, unique: bool, datalake: bool) -> str | None:
    """Why this table cannot take the mode, if that is so."""
    if MODES[mode].needs_key and datalake:
        text = _(
            "upsert is refused: {table} is a datalake table. "
            "Remove write_mode and the table's key, and list the key in the sink's PrimaryKeys."
        )
    elif MODES[mode].needs_key and not unique:
        text = _(
            "upsert is refused: {table} has no unique key, so a changed row would be added beside the old one. "
            "Give the table key_type: unique and key_columns."
        )
    elif MODES[mode].only_adds and unique:
        text = _("append is refused: {table} has a unique key, which appending would break. Use write_mode: upsert.")
    else:
        return None
    return text.format(table=table)
