"""The old place of these names, which are now in `ranges`."""

from comporta.model.sql.ranges import no_key_error, only_table, orders_within, reads_clock, unsteady, unsteady_error

__all__ = ["no_key_error", "only_table", "orders_within", "reads_clock", "unsteady", "unsteady_error"]
