"""The tables that the SQL endpoint serves, as they stand at one moment, and the running of plans over them."""

from contextlib import suppress

import pyarrow as pa

from comporta.api.cancellation import Cancellation
from comporta.api.stores import StoreError
from comporta.columnar.runtime import Runtime
from comporta.model.errors import RefusedError
from comporta.model.i18n import _, language
from comporta.model.messages import advise
from comporta.model.resources import Table
from comporta.pgsql.compile import Plan
from comporta.pgsql.copy import CopyFormat
from comporta.pgsql.errors import PgError, worded
from comporta.pgsql.relations import Relation
from comporta.tenant.state import TenantState
from comporta.tenant.tables.access import may_read, view_of
from comporta.tenant.tables.relations import listing_of, relation_of, sql_name
from comporta.warehouse.newest import newest_rows
from comporta.warehouse.queries.plan_protocol import PlanRequest
from comporta.warehouse.queries.plans import start_plan, warm_up
from comporta.warehouse.queries.results import Result as Result
from comporta.warehouse.rowset import RowSet
from comporta.warehouse.storage import Storage
from comporta.warehouse.views import View

_SMALL_ROWS = 100_000
_ROUNDS = 20
_Found = dict[int, RowSet | PgError]
"""By table."""


class Moment:
    """Each table is read as it stood when it was first asked for, until they are settled or pinned."""

    def __init__(self, tenant: TenantState) -> None:
        self.tenant = tenant
        """Its actor is set anew for each statement, since rules and groups take effect at once."""
        self._rows: _Found = {}
        self._pinned: dict[int, Table] | None = None
        self._is_settled = False

    def pin(self) -> None:
        """Fixes every table as they all stood at one instant."""
        with worded():
            tables = dict(self.tenant.resources().readable_tables)
            self._rows, self._pinned = self._together(self._newest(list(tables))), tables

    def settle(self) -> bool:
        """Fixes the tables that were asked for as they all stood at one instant. True if that changed any of them."""
        was_settled, self._is_settled = self._is_settled or self._pinned is not None, True
        if was_settled or len(self._rows) < 2:
            return False
        with worded():
            before, self._rows = self._rows, self._together(self._rows)
        return not _same(before, self._rows)

    def all(self) -> list[Relation]:
        """Those that the user may read and that have been loaded. One that is damaged is left out."""
        with worded():
            tenant, found = self.tenant.as_it_stands(), []
            ids = [id for id in listing_of(tenant).names if may_read(tenant, id)]
            self._rows |= self._newest([id for id in ids if id not in self._rows and self._pinned is None])
            for id in ids:
                with suppress(PgError):
                    found.append(self._relation(tenant, id))
            return found

    def find(self, name: str) -> Relation | None:
        """Raises for a table that is closed to the user, damaged or not yet loaded."""
        with worded():
            listing = listing_of(tenant := self.tenant.as_it_stands())
            match listing.called(name):
                case []:
                    return None
                case [id]:
                    return self._relation(tenant, id)
                case ids:
                    names = ", ".join(f'"{listing.names[id]}"' for id in ids)
                    cause = _("several tables are called {name}.", name=sql_name(name))
                    raise PgError("42P09", cause, _("Write one of {names}.", names=names))

    def start(self, plan: Plan, cancellation: Cancellation, copy: CopyFormat | None = None) -> Result:
        """Queues a plan that was compiled over these tables."""
        with worded():
            tenant = self.tenant.as_it_stands()
            views = {name: self._view_for(tenant, each) for name, each in plan.relations.items() if each.table}
            try:
                tables = {name: view.for_query() for name, view in views.items()}
            except RefusedError as error:
                raise PgError("42501", error.cause, error.advice) from None
            catalog = {name: each.rows for name, each in plan.relations.items() if each.rows is not None}
            request = PlanRequest(plan.sql, plan.fields, plan.zone, tables, catalog, copy, language())
            is_small = sum(len(each.rows) for each in views.values()) <= _SMALL_ROWS
            runtime = _runtime(tenant, cancellation)
            return start_plan(request, tenant.actor and tenant.actor.id, is_small, runtime)

    def _view_for(self, tenant: TenantState, compiled: Relation) -> View:
        """The rules may have changed since the plan was compiled, and with them the types and key that it trusts."""
        if (id := compiled.table) in listing_of(tenant).names and id is not None:
            now = self._relation(tenant, id)
            if (now.columns, now.key) == (compiled.columns, compiled.key):
                return view_of(tenant, id, self._rows_of)
        raise PgError("40001", _("{name} changed after the statement was bound.", name=compiled.name), _("Try again."))

    def _relation(self, tenant: TenantState, id: int) -> Relation:
        listing, view = listing_of(tenant), view_of(tenant, id, self._rows_of)
        table = listing.tables[id]
        if not view.rows.schema.names:
            cause = _("{name} has not been loaded yet.", name=listing.names[id])
            raise PgError("42P01", cause, _("Run its flow first."))
        # A key that was declared after the pin says nothing of the pinned rows.
        is_keyed = self._pinned is None or self._pinned[id].key == table.key
        return relation_of(listing, id, view, table.key if is_keyed else [])

    def _rows_of(self, id: int) -> RowSet:
        if id not in self._rows:
            if self._pinned is not None:
                # It was made after the pin.
                return RowSet.of(None, pa.schema([]), [])
            self._rows |= self._newest([id])
        if isinstance(rows := self._rows[id], PgError):
            raise rows
        return rows

    def _newest(self, ids: list[int]) -> _Found:
        storage = _storage(self.tenant)

        def rows_or_error(id: int) -> RowSet | PgError:
            try:
                return newest_rows(storage, id)
            except StoreError:
                raise
            except Exception:
                return PgError(
                    "XX001",
                    _("table:{id} cannot be read.", id=id),
                    advise(
                        _("To see why: comporta info table:{id}", id=id),
                        _("The table's page says why."),
                        "open",
                        ("table", id),
                    ),
                )

        return dict(zip(ids, storage.each(rows_or_error, ids), strict=True))

    def _together(self, found: _Found) -> _Found:
        """If no table changed between two passes over them, all stood so at the end of the first."""
        for _round in range(_ROUNDS):
            before, found = found, self._newest(list(found))
            if _same(before, found):
                return found
        raise PgError("40001", _("the tables are changing too fast to be read at one moment."), _("Try again."))


def _same(before: _Found, now: _Found) -> bool:
    return all(rows is before[id] or isinstance(rows, PgError) for id, rows in now.items())


def prepare_for(tenant: TenantState) -> None:
    """Has a worker ready for the tenant's first query. If none can start, that query will say why."""
    with suppress(OSError):
        warm_up(_runtime(tenant, Cancellation()))


def _runtime(tenant: TenantState, cancellation: Cancellation) -> Runtime:
    return Runtime(tenant.catalog.zone, tenant.catalog.site.work / "results", cancellation, served=_place(tenant))


def _place(tenant: TenantState) -> str:
    return tenant.catalog.about.warehouse or tenant.warehouse_folder.absolute().as_posix()


_storages: dict[str, Storage] = {}


def _storage(tenant: TenantState) -> Storage:
    """One for all statements, since each has its own `tenant`, which would connect to S3 anew."""
    if (place := _place(tenant)) not in _storages:
        _storages[place] = tenant.storage
    return _storages[place]
