"""A reading is one way to understand a column's texts, such as "numbers with a decimal comma"."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa

from comporta.formats.cells import Cells, Vector, as_arrow


@dataclass(frozen=True)
class Trial:
    """What a reading makes of some texts."""

    fits: Vector
    traits: dict[str, Vector] = field(default_factory=dict)
    """Marks the texts that have each trait, such as a fraction or a time of day."""
    whole: int = 0
    """The most digits before the decimal mark."""
    scale: int = 0
    """The most after it."""


class Reading(Protocol):
    def may_fit(self, shape: str) -> bool: ...

    def trial(self, cells: Cells) -> Trial: ...

    def values(self, cells: Cells, type: pa.DataType) -> pa.Array:
        """One for each text; null for one that does not fit."""


_WORDS = {
    **dict.fromkeys(("true", "verdadeiro", "sim", "yes"), True),
    **dict.fromkeys(("false", "falso", "não", "nao", "no"), False),
}
_LETTERS = {**dict.fromkeys("tvsy1", True), **dict.fromkeys("fn0", False)}


@dataclass(frozen=True)
class Booleans:
    declared: bool
    """Only then are single letters and digits booleans: F may be a sex, and S a size."""

    def may_fit(self, shape: str) -> bool:
        return self.declared or shape.lower() in _WORDS

    def trial(self, cells: Cells) -> Trial:
        return Trial(self._read(cells)[1])

    def values(self, cells: Cells, type: pa.DataType) -> pa.Array:
        truths, fits = self._read(cells)
        return as_arrow(truths, type, fits)

    def _read(self, cells: Cells) -> tuple[Vector, Vector]:
        words = _WORDS | _LETTERS if self.declared else _WORDS
        found = [words.get(text.lower()) for text in cells.texts.to_pylist()]
        return np.array(found, bool), np.array([each is not None for each in found], bool)
