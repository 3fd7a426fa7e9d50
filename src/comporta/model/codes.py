"""Every code that lint or a run can warn with, and whether it is a doubt or a notice.

A doubt says that rows would be lost, doubled or wrong, and stops a run before its commit. A notice lets it go on.
The manual's table of codes is made from this one.
"""

from typing import Literal, NamedTuple

Kind = Literal["doubt", "notice"]
Reach = Literal["any", "partial", "sweep", "none"]


class Code(NamedTuple):
    kind: Kind
    when: str
    """For the manual."""
    but: str = ""
    """The case in which it is of the other kind. The code that finds it says which case it has."""
    reach: Reach = "any"
    """The runs in which a lint finding counts: all loads, those that read a part of the source, sweeps, or none."""


CODES: dict[str, Code] = {
    # Windows
    "window-bounds": Code("doubt", "the query's bounds leave out a day that the run replaces", reach="partial"),
    "window-end": Code("doubt", "a bound on `{EndDate}` could not be made to cover the whole last day"),
    "window-zone": Code("doubt", "the source cuts the window in another time zone than the tenant's"),
    "window-column-mismatch": Code(
        "doubt", "under `replace_window`, the query bounds another column than the window's", reach="partial"
    ),
    "window-narrowed": Code("doubt", "a Configurator narrowed a Total run, which would remove the other days"),
    "window-nulls": Code("doubt", "stored rows have no date in the window column, so no window replaces them"),
    "total-by-period": Code("doubt", "a flow that computes each period by itself is run as Total"),
    "rows-discarded": Code("notice", "rows arrived outside the window", "the window is Total's"),
    "history-missing": Code("notice", "days before the window were never loaded, or not after they ended"),
    "window-unused": Code("notice", "a Temporal flow names neither `{StartDate}` nor `{EndDate}`", reach="none"),
    "window-column-moves": Code("notice", "the window column is named like a date that gets edited"),
    # Cursors
    "cursor-column-mismatch": Code(
        "doubt", "the cursor is compared with another column than `load_type_column`", reach="partial"
    ),
    "cursor-text": Code("doubt", "a text cursor does not sort as it grows, as with `9` and `10`, or `31/01/2026`"),
    "cursor-unused": Code("doubt", "an `append` flow never uses the cursor, and stored rows came again", reach="none"),
    "cursor-shared": Code("doubt", "several sources are read by one numeric cursor, and do not give its column"),
    "cursor-skipped": Code("doubt", "a Configurator moved the cursor ahead"),
    "cursor-stand-in": Code("doubt", "a script compares rows with the stand-in for an empty cursor"),
    "cursor-held": Code("notice", "a transaction has been open at the source for over a day, so runs read more"),
    "null-cursor": Code("notice", "rows have no cursor value"),
    "future-cursor": Code("notice", "rows have a cursor more than a day ahead; they do not move it"),
    # Partial reads
    "filter-unswept": Code(
        "doubt",
        "a flow with `{Changed}`, or an Incremental model, filters its rows and has no sweep for those that leave",
        reach="partial",
    ),
    "partial-aggregate": Code(
        "doubt", "a sum, a count or a period is made of only the rows that the run reads", reach="partial"
    ),
    "partial-join": Code("doubt", "a join looks rows up among only those that the run reads", reach="partial"),
    # Keys and shares
    "duplicate-keys": Code(
        "doubt",
        "different arriving rows have one key",
        "a load finds them at different cursor values, none of them null",
    ),
    "keys-taken": Code("doubt", "a key belongs to another flow or agent"),
    "loaded-twice": Code("doubt", "in a table with no key, the flow's rows came on another agent too"),
    "append-changed": Code("doubt", "under `append`, a stored row came again with other values"),
    "share-adopted": Code(
        "notice",
        "the run removes rows that another writer left",
        "they do not come back, and their writer is a flow that still exists or an agent that ran beside this one",
    ),
    # Reconcile
    "definition-changed": Code(
        "doubt", "the flow, its source's address or its columns changed, and `reconcile` is off"
    ),
    "keys-missing": Code("doubt", "the last sweep found keys that the load did not bring, and `reconcile` is off"),
    "extra-rows": Code(
        "notice",
        "a reconcile or a stretched window keeps rows that the source lacks",
        "the query, the key, the address or an Incremental model's tables changed",
    ),
    "past-removed": Code("doubt", "a reconcile that nobody asked for would remove rows outside the scheduled windows"),
    "rows-mended": Code("notice", "a reconcile mended rows that loads could not see"),
    "differences": Code("notice", "`flow verify` found differences, or a repair left some"),
    # Sweeps
    "sweep-filtered": Code("doubt", "the key query is narrower than the flow's query", reach="sweep"),
    "sweep-wider": Code("notice", "the key query is wider than the flow's query, so some rows stay", reach="sweep"),
    "sweep-refused": Code("notice", "a sweep changed nothing, for the reason that it gives"),
    # Variables and keys of files
    "unknown-variable": Code("doubt", "a name in braces has no variable, and stays as written", reach="none"),
    "dollar-variable": Code("doubt", "`${X}` stands outside an HTTP loop, so the `$` stays in the text"),
    "format-minutes": Code("doubt", "a date format has `mm` for the month, `YYYY` or `DD`"),
    "unknown-key": Code("notice", "Comporta does not know a key of the file. It is kept, and has no effect"),
    "option-unused": Code("notice", "a known key has no effect where it stands"),
    "never-fires": Code("notice", "a schedule has no trigger, or a trigger's time never comes", reach="none"),
    "unknown-table": Code("notice", "SQL or a script names what is neither an input nor a table", reach="none"),
    "syntax": Code("notice", "Python or DuckDB SQL cannot be parsed, so it would fail", reach="none"),
    "stops-schedule": Code("notice", "an active schedule runs a flow that is unfinished or would fail", reach="none"),
    "check-column": Code("notice", "a check needs a column that the table does not have yet", reach="none"),
    "name-taken": Code(
        "notice", "two tables have one name; a push that would bring that about is refused", reach="none"
    ),
    "secret-missing": Code("notice", "a file refers to a typed secret that this tenant does not hold", reach="none"),
    "secret-dropped": Code("notice", "a push changes where a stored password goes, and so drops it", reach="none"),
    "secret-withheld": Code("notice", "a push leads a credential away from its password's destination", reach="none"),
    "secret-in-sql": Code("doubt", "a secret variable is put into SQL text, from where it can land in a table"),
    "needs-approval": Code("notice", "a script or an alert's URL waits for an admin's approval", reach="none"),
    # Access rules
    "unknown-reader": Code("notice", "an access rule names a user or a group that the tenant lacks", reach="none"),
    "ruled-column-gone": Code("doubt", "a column that an access rule names no longer arrives, and would be left null"),
    "rules-not-kept": Code("notice", "a table lacks the access rules of its source, and so is closed", reach="none"),
    # History
    "history-behind": Code("notice", "a table was changed, and its history could not follow yet"),
    "history-column": Code("notice", "`history` lists a column that the table does not have"),
    # Values and nodes
    "schema-changed": Code("notice", "a column came, left or was widened"),
    "values-nulled": Code("notice", "dates that do not exist became null"),
    "column-as-text": Code(
        "doubt",
        "a stray value makes text of a column of amounts or dates, a column may be codes or numbers, "
        "or its type is not that of the last load",
        "the values are codes, or dates that an API spells in its own way",
    ),
    "columns-differ": Code("doubt", "a column is missing from some of the files or sheets, or has another name there"),
    "totals-row": Code(
        "doubt",
        "a row of a file may be a total or a note, or `FooterRows` leaves out one that looks like data",
        "the rows have the label and the sums of totals, and were left out",
    ),
    "merged-amount": Code(
        "doubt", "an amount in a sheet is merged over several rows; if accepted, it is in the first alone"
    ),
    "file-unmatched": Code(
        "doubt",
        "`DataPath` or `Match` picks nothing in a file",
        "the file plainly has an empty list, or no SPED file has the `Record`",
    ),
    "document-twice": Code(
        "doubt",
        "an invoice comes again with other values, or two SPED files are of one establishment and period",
        "the copies of an invoice are equal, and one is kept",
    ),
    "line-length": Code(
        "doubt",
        "a line of a fixed-width file is cut short, or longer than the others",
        "it only lacks blanks at its end",
    ),
    "join-fanout": Code("notice", "a LEFT join multiplied rows"),
    "join-padding": Code("doubt", "keys of a join differ only in spaces at their end"),
    "single-page": Code(
        "doubt", "the first reply lacks `NextPath`", "the page is not full, and nothing in it speaks of more"
    ),
    "more-pages": Code("doubt", "an API speaks of more records than were read, or its pages overlap"),
    "total-exceeded": Code("doubt", "an API gave more records than its total", "no record came twice"),
    "reply-errors": Code("doubt", "a reply reports a failure, beside its records or in their place"),
    "loop-blanks": Code("notice", "an HTTP loop passed over null or empty values"),
    "deleted-rows": Code("doubt", "a table has rows that its ERP marked as deleted, and a query never names the mark"),
    "source-warning": Code("doubt", "MySQL cut or changed a value, and only warned"),
    "charset-doubt": Code("doubt", "Firebird's text seems to be in another character set"),
    # The gate, undo and publishing
    "emptied": Code("notice", "no row arrived, and the few that the run replaces were removed"),
    "check-failed": Code("notice", "a check with `severity: warning` failed"),
    "delivery-failed": Code("notice", "the load is committed, and a copy of the table was not reached"),
    "undo-stale": Code("doubt", "an undo would bring back rows of another flow, which has run since"),
    "undo-published": Code("notice", "an undo took back a publish's rows, and not its flow"),
    "copy-behind": Code("doubt", "the original loaded after the clone whose rows are to replace its own"),
    "copy-partial": Code("doubt", "a clone whose rows are to be copied has not read all of its source, as it is now"),
    "copy-mixed": Code("doubt", "other flows wrote to a clone's table whose rows are to be copied"),
    "original-changed": Code("doubt", "a publish would replace a flow or a table that changed after it was cloned"),
    # Saving
    "breaks-flows": Code("doubt", "a push takes from flows a variable, a credential, a table's name or their agent"),
    "moves-flows": Code("doubt", "a push moves flows to another agent, credential or table, without their naming it"),
}


def is_doubt(code: str) -> bool:
    """Whether the code is a doubt in its usual case. A plug-in's own code is a notice."""
    return code in CODES and CODES[code].kind == "doubt"
