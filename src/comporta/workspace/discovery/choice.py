"""Which of a database's tables were asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from comporta.api.jobs import SourceTable
from comporta.model.errors import NotFoundError, suggestion
from comporta.model.i18n import _


@dataclass(frozen=True)
class Choice:
    """The tables that were asked for. Each item holds globs, with commas between them."""

    schemas: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    views: bool = False


def label(table: SourceTable) -> str:
    return f"{table.schema_name}.{table.name}" if table.schema_name else table.name


def chosen(tables: list[SourceTable], choice: Choice) -> list[SourceTable]:
    if not tables:
        raise NotFoundError(_("the login can read no table."), _("Check the credential's database and its grants."))
    if choice.schemas:
        tables = [table for glob, found in _matches(tables, "--schema", choice.schemas) for table in found]
    excluded = {id(table) for _glob, found in _matches(tables, "--exclude", choice.exclude) for table in found}
    wanted: dict[int, SourceTable] = {}
    for glob, found in _matches(tables, "--include", choice.include or ["*"]):
        if not choice.views and all(table.view for table in found):
            raise NotFoundError(_("{pattern} matches only views.", pattern=glob), _("Add --views."))
        wanted |= {id(table): table for table in found if choice.views or not table.view}
    if not (left := [table for place, table in wanted.items() if place not in excluded]):
        raise NotFoundError(_("--exclude leaves no table."), _("Exclude less."))
    return sorted(left, key=lambda table: (table.schema_name, table.name))


def _matches(tables: list[SourceTable], option: str, given: Sequence[str]) -> list[tuple[str, list[SourceTable]]]:
    def names(table: SourceTable) -> tuple[str, ...]:
        return (table.schema_name,) if option == "--schema" else (table.name, label(table))

    matches = []
    for glob in (glob for item in given for glob in _globs(item)):
        if not (found := [table for table in tables if any(_fits(name, glob) for name in names(table))]):
            raise NotFoundError(
                _("{option} '{pattern}' matches nothing.", option=option, pattern=glob)
                + suggestion(glob.replace("*", ""), {name for table in tables for name in names(table)}),
                _("Correct it; 'comporta credential schema' lists the schemas and tables."),
            )
        matches.append((glob, found))
    return matches


def _globs(item: str) -> list[str]:
    # An empty item, as from an unset shell variable, must not come to mean everything.
    return [glob.strip() for glob in item.split(",") if glob.strip()] or [item]


def _fits(name: str, glob: str) -> bool:
    return name.casefold() == glob.casefold() or fnmatchcase(name.casefold(), glob.casefold())
