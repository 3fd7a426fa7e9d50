"""Encryption of secrets at rest."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.values import decode, encode

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_VARIABLE = "COMPORTA_SECRET_KEY"


def write_private(path: Path, data: bytes, replace: bool = False) -> None:
    """A file that only its owner reads, on the disk itself when this returns."""
    with open(path, "wb" if replace else "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


class Cipher:
    """A secret is stored as a Fernet token of its JSON.

    The key is in the environment, or else in a file that only its owner reads.
    """

    def __init__(self, key_file: Path) -> None:
        self._key_file = key_file

    def seal(self, value: Any) -> str:
        from cryptography.fernet import Fernet

        if not os.environ.get(KEY_VARIABLE) and not self._key_file.exists():
            write_private(self._key_file, Fernet.generate_key())
        return self._fernet().encrypt(json.dumps(encode(value)).encode()).decode()

    def unseal(self, token: str, owner: object) -> Any:
        from cryptography.fernet import InvalidToken

        try:
            return decode(json.loads(self._fernet().decrypt(token)))
        except (InvalidToken, FileNotFoundError):
            raise ComportaError(
                _("the secrets of {owner} were stored under another key.", owner=owner),
                _("Restore {file} or {name}, or push the secrets again.", file=self._key_file, name=KEY_VARIABLE),
            ) from None

    def _fernet(self) -> "Fernet":
        from cryptography.fernet import Fernet

        given = os.environ.get(KEY_VARIABLE)
        try:
            return Fernet(given or self._key_file.read_bytes())
        except ValueError:
            raise ComportaError(
                _("{place} does not hold a key.", place=KEY_VARIABLE if given else self._key_file),
                _("A key is 32 random bytes in URL-safe base64."),
            ) from None
