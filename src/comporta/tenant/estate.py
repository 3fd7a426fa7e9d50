"""What a tenant owns: its catalog and its warehouse."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from comporta.api.cancellation import Cancellation
from comporta.catalog.catalog import Catalog
from comporta.catalog.leases import Holder
from comporta.columnar.workbench import Workbench
from comporta.model.resource_set import ResourceSet

if TYPE_CHECKING:
    from comporta.warehouse.snapshot import Snapshot
    from comporta.warehouse.storage import Storage


@dataclass(frozen=True)
class Estate:
    """The warehouse is imported on first use: most commands never need Arrow."""

    catalog: Catalog
    warehouse_folder: Path
    cache: Path
    home: Path
    """Where the relative paths of credentials start."""
    _editions: dict[int, ResourceSet] = field(default_factory=dict)

    @cached_property
    def storage(self) -> Storage:
        from comporta.warehouse.storage import Storage

        return Storage.local(self.warehouse_folder)

    def snapshot(self, table: int) -> Snapshot:
        from comporta.warehouse.snapshot import open_snapshot

        return open_snapshot(self.storage, table)

    def was_loaded(self, table: int) -> bool:
        return (self.warehouse_folder / str(table)).exists()

    def resources(self) -> ResourceSet:
        """Read and parsed again only after a change, since every run asks several times."""
        edition = self.catalog.resources.edition()
        if (found := self._editions.get(edition)) is None:
            found = ResourceSet({ref: stored.body for ref, stored in self.catalog.resources.all().items()})
            self._editions.clear()
            self._editions[edition] = found
        return found

    @contextmanager
    def work(self, cancellation: Cancellation | None = None) -> Iterator[tuple[Holder, Workbench]]:
        """A piece of work that may take leases and use scratch space."""
        with self.catalog.leases.holder(cancellation or Cancellation()) as holder:
            yield holder, Workbench(self.catalog.zone, holder.scratch, holder.cancellation)
