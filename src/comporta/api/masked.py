"""Masks the secrets in rows and run records, so that they may be shown."""

from comporta.api.jobs import Rows
from comporta.api.records import RunRecord, RunWarning, Sample
from comporta.model.masks import Masks
from comporta.model.redaction import without_logins


def masked_rows(rows: Rows, masks: Masks) -> Rows:
    nodes = [
        node.model_copy(
            update={"columns": [each.model_copy(update={"name": masks.cells(each.name)}) for each in node.columns]}
        )
        for node in rows.nodes
    ]
    shown = {"columns": masks.names(rows.columns), "rows": masks.rows(rows.columns, rows.rows), "nodes": nodes}
    return rows.model_copy(update={**shown, "warnings": _warnings(rows.warnings, masks)})


def masked_record(record: RunRecord, masks: Masks) -> RunRecord:
    """The record with its secrets masked. Its nodes' columns stay as they are, since the next load goes by them."""
    shown = {
        "message": masks.text(record.message),
        "warnings": _warnings(record.warnings, masks),
        "samples": [_sample(each, masks) for each in record.samples],
        "missing_columns": masks.names(record.missing_columns),
    }
    return record.model_copy(update=shown)


def _warnings(warnings: list[RunWarning], masks: Masks) -> list[RunWarning]:
    return [each.model_copy(update={"message": masks.text(each.message)}) for each in warnings]


def _sample(sample: Sample, masks: Masks) -> Sample:
    """A masked sample. Only the job knew the passwords of the URLs that a Configurator made."""
    rows, before = (masks.rows(sample.columns, each, without_logins) for each in (sample.rows, sample.before))
    return sample.model_copy(update={"columns": masks.names(sample.columns), "rows": rows, "before": before})
