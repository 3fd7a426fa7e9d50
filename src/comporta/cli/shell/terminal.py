"""Prints text and tables. Whatever comes from a user's files or rows stays text, never markup or control codes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, TextIO
from zoneinfo import ZoneInfo

from comporta.model.i18n import _, number, rows

if TYPE_CHECKING:
    from rich.console import Console

    from comporta.api.jobs import Rows
    from comporta.api.records import RunWarning
    from comporta.workspace.lint import Report

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMERIC = re.compile(r"byte|short|integer|long|float|double|decimal.*")
_WIDEST_CELL = 60


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def clock(instant: datetime | None, zone: str) -> str:
    return f"{instant.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S}" if instant else "-"


def plain_json(value: Any) -> Any:
    match value:
        case dict():
            return {key: plain_json(item) for key, item in value.items()}
        case list() | tuple():
            return [plain_json(item) for item in value]
        case date():
            return value.isoformat()
        case Decimal():
            return str(value)
        case float() if not Decimal(value).is_finite():
            return str(Decimal(value))
    return value.as_json() if hasattr(value, "as_json") else value


@dataclass(frozen=True)
class Terminal:
    file: TextIO
    color: bool
    muted: bool = False

    @cached_property
    def console(self) -> Console:
        from rich.console import Console

        return Console(
            file=self.file, no_color=None if self.color else True, markup=False, highlight=False, emoji=False
        )

    def line(self, text: str = "", style: str | None = None) -> None:
        if self.muted:
            return
        if style and self.color and self.file.isatty():
            self.console.print(printable(text), style=style, soft_wrap=True)
        else:
            print(printable(text), file=self.file)

    def table(
        self, headings: Sequence[str], cells: Iterable[Sequence[object]], right: Iterable[int] = (), whole: bool = False
    ) -> None:
        """Prints aligned columns. Numbers are never cut, and with `whole` neither is long text."""
        if self.muted:
            return
        from rich.cells import cell_len

        lines = [[cell(value, whole) for value in row] for row in (headings, *cells)]
        widths = [max(cell_len(row[place]) for row in lines) for place in range(len(headings))]
        right = set(right)
        for index, row in enumerate(lines):
            gaps = [" " * (width - cell_len(text)) for width, text in zip(widths, row, strict=True)]
            padded = [gaps[place] + text if place in right else text + gaps[place] for place, text in enumerate(row)]
            self.line("  ".join(padded).rstrip(), None if index else "bold")

    def rows(self, result: Rows) -> None:
        if result.columns:
            cells = ([row[name] for name in result.columns] for row in result.rows)
            self.table(result.columns, cells, numeric(result.types))
        if not result.truncated:
            self.line(f"({rows(len(result.rows))})", "dim")
        elif result.row_count is None:
            self.line(_("(the first {rows}; see more with --limit)", rows=rows(len(result.rows))), "dim")
        else:
            self.line(_("({shown} of {rows})", shown=number(len(result.rows)), rows=rows(result.row_count)), "dim")
        self.warnings(result.warnings)

    def zone(self, name: str) -> None:
        self.line(_("Times are in {zone}.", zone=name), "dim")

    def diff(self, text: str) -> None:
        for line in text.splitlines():
            self.line(line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))

    def warnings(self, warnings: Iterable[RunWarning]) -> None:
        for warning in warnings:
            label, style = (_("Doubt"), "red") if warning.doubt else (_("Notice"), "yellow")
            label, style = (_("Accepted"), "dim") if warning.accepted else (label, style)
            self.line(f"{label} [{warning.code}] {warning.message}", style)

    def issues(self, report: Report) -> None:
        for issue in (issue for result in report.results for issue in result.issues):
            label, style = (_("error"), "red") if issue.severity == "error" else (_("warning"), "yellow")
            label = _("warning (doubt)") if issue.doubt else label
            self.line(f"{issue.path}:{issue.line}:{issue.column}: {label} [{issue.code}] {issue.message}", style)


def numeric(types: Sequence[str]) -> list[int]:
    """The places of the columns that hold numbers."""
    return [place for place, type in enumerate(types) if _NUMERIC.fullmatch(type)]


def cell(value: object, whole: bool = False) -> str:
    text = "NULL" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    text = printable(text).replace("\n", "\\n").replace("\t", "\\t")
    return text if whole or len(text) <= _WIDEST_CELL else f"{text[: _WIDEST_CELL - 1]}…"
