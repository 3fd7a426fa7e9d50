"""Finds the invoices that were read twice, as when a folder has each with and without its protocol."""

from array import array
from collections.abc import Callable

import numpy as np

from comporta.formats.cells import Vector
from comporta.formats.notes import Notes
from comporta.formats.xml_parser import Path
from comporta.model.i18n import _, number


class Documents:
    """Holds five numbers for each, as there may be a great many."""

    def __init__(self) -> None:
        self._numbers = array("q")

    def add(self, key: list[str], content: int, path: Path, rows: range) -> None:
        """`content` is a hash of its values, and `path` that of its element."""
        lacks_protocol = not any(step.endswith("Proc") for step in path)
        self._numbers.extend((hash(frozenset(key)), content, lacks_protocol, rows.start, rows.stop))

    def rows_to_keep(self, rows: int, file_of: Callable[[int], str], notes: Notes) -> Vector | None:
        """Of equal copies, the first that has the tax office's protocol stays. None if all rows do."""
        documents = np.frombuffer(self._numbers, np.int64).reshape(-1, 5)
        keys, contents, _lacks, starts, ends = documents[np.lexsort(documents.T[::-1])].T
        again = np.flatnonzero(keys[1:] == keys[:-1]) + 1
        is_equal = contents[again] == contents[again - 1]
        copies, rivals = again[is_equal], again[~is_equal]

        def tell(text: str, found: Vector, doubt: bool) -> None:
            one, other = file_of(starts[found[0] - 1]), file_of(starts[found[0]])
            notes.warn("document-twice", text.format(count=number(len(found)), one=one, other=other), doubt)

        if len(rivals):
            text = _(
                "invoices that come again with other values, and would count twice: {count}, such as in {one} and "
                "{other}. Leave only the right one in Path."
            )
            tell(text, rivals, True)
        if not len(copies):
            return None
        tell(_("copies of invoices that were left out: {count}, such as that in {other}, of {one}."), copies, False)
        kept = np.ones(rows, bool)
        for copy in copies:
            kept[starts[copy] : ends[copy]] = False
        return kept
