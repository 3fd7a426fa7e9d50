"""Where a reader of files tells what it found."""

from typing import Protocol


class Notes(Protocol):
    def log(self, line: str) -> None: ...

    def warn(self, code: str, message: str, doubt: bool | None = None) -> None:
        """By default it is a doubt or a notice as its code usually is."""
