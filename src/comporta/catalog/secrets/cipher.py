"""Encryption of secrets at rest."""

import hmac
import json
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from comporta.model.disk import discard, patiently
from comporta.model.errors import ComportaError
from comporta.model.i18n import _
from comporta.model.messages import advise
from comporta.model.values import decode, encode

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

KEY_VARIABLE = "COMPORTA_SECRET_KEY"


def write_private(path: Path, data: bytes, replace: bool = False) -> None:
    """Writes a file that only its owner can read, and syncs it to the disk."""
    with open(path, "wb" if replace else "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace_private(path: Path, data: bytes) -> None:
    """As `write_private`, and a reader or a crash finds the old file or the new one."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        write_private(draft, data)
        patiently(draft.replace, path)
    finally:
        discard(draft)


class Cipher:
    """A secret is stored as a Fernet token of its JSON.

    The key is in the environment, or else in a file that only its owner reads.
    """

    def __init__(self, key_file: Path) -> None:
        self._key_file = key_file

    def seal(self, value: Any) -> str:
        return self._fernet(self._key()).encrypt(json.dumps(encode(value)).encode()).decode()

    def sign(self, text: str) -> str:
        """A hash that only the key's holder can make."""
        self._fernet(key := self._key())
        return hmac.new(hmac.digest(key.strip(), b"names", "sha256"), text.encode(), "sha256").hexdigest()

    def unseal(self, token: str, owner: object, either_key: bool = False) -> Any:
        """Decrypts a secret. `either_key` also tries the key file, which an upgrade without the variable used."""
        from cryptography.fernet import InvalidToken

        given = os.environ.get(KEY_VARIABLE, "").encode()
        for key in [given, b""] if given and either_key else [given]:
            with suppress(InvalidToken, FileNotFoundError):
                return decode(json.loads(self._fernet(key or self._key_file.read_bytes()).decrypt(token)))
        raise ComportaError(
            _("the secrets of {owner} were stored under another key.", owner=owner),
            advise(
                _("Restore {file} or {name}, or push the secrets again.", file=self._key_file, name=KEY_VARIABLE),
                _("Have whoever runs the server restore its key, or type the secrets again."),
            ),
        )

    def _key(self) -> bytes:
        """The key, from the environment or from its file, which is made on first use."""
        from cryptography.fernet import Fernet

        if given := os.environ.get(KEY_VARIABLE):
            return given.encode()
        if not self._key_file.exists():
            from filelock import FileLock

            # Several may come at once, and none may read half a key.
            with FileLock(self._key_file.with_suffix(".lock"), mode=0o600):
                if not self._key_file.exists():
                    write_private(draft := self._key_file.with_suffix(".new"), Fernet.generate_key(), replace=True)
                    patiently(draft.replace, self._key_file)
        return self._key_file.read_bytes()

    def _fernet(self, key: bytes) -> "Fernet":
        from cryptography.fernet import Fernet

        given = os.environ.get(KEY_VARIABLE)
        try:
            return Fernet(key)
        except ValueError:
            raise ComportaError(
                _("{place} does not hold a key.", place=KEY_VARIABLE if given else self._key_file),
                _("A key is 32 random bytes in URL-safe base64."),
            ) from None
