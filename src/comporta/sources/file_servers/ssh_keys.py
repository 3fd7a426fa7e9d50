"""Checks an SFTP server's key against its credential, and reads the credential's private key."""

import io
import re

import paramiko  # type: ignore[import-untyped]
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from comporta.model.errors import SourceError
from comporta.model.i18n import _
from comporta.model.messages import advise, sentences
from comporta.sources.file_servers.credentials import HOST_KEY, SftpConfig

_KINDS: dict[type, type[paramiko.PKey]] = {
    rsa.RSAPrivateKey: paramiko.RSAKey,
    ec.EllipticCurvePrivateKey: paramiko.ECDSAKey,
    ed25519.Ed25519PrivateKey: paramiko.Ed25519Key,
}


class OtherHostKeyError(Exception):
    pass


class HostKeyCheck(paramiko.MissingHostKeyPolicy):  # type: ignore[misc]
    """No known_hosts file is loaded, so this judges every key, before any login is sent."""

    def __init__(self, config: SftpConfig) -> None:
        self._config = config
        self.refused: list[paramiko.PKey] = []

    def missing_host_key(self, _client: paramiko.SSHClient, _hostname: str, key: paramiko.PKey) -> None:
        listed = HOST_KEY.findall(self._config.host_key or "")
        if key.get_base64() not in listed and key.fingerprint.removeprefix("SHA256:") not in listed:
            self.refused.append(key)
            raise OtherHostKeyError

    @property
    def tried(self) -> list[str]:
        """The algorithms of the refused keys. A server has a key of each kind, and the credential may name any."""
        names = [key.get_name() for key in self.refused]
        return names + ["rsa-sha2-512", "rsa-sha2-256"] * ("ssh-rsa" in names)

    def refusal(self) -> SourceError:
        seen = ", ".join(f"{key.fingerprint} ({key.algorithm_name})" for key in self.refused)
        facts = {"host": self._config.hostname, "seen": seen}
        cause = _("the key of {host} is not the credential's host_key: it shows {seen}.", **facts)
        if not self._config.host_key:
            cause = _("the credential has no host_key, and {host} shows {seen}.", **facts)
        return SourceError(
            cause,
            sentences(
                _("No login was sent. Ask whoever runs the server whether that fingerprint is theirs."),
                advise(
                    _("If so, write it as host_key, with the password or the private key again, and push."),
                    _("If so, write it as host_key, type the password or the private key again, and save."),
                ),
            ),
        )


def private_key(text: str, passphrase: str | None) -> tuple[paramiko.PKey, bool]:
    """The key, and whether it took the passphrase."""
    if found := re.fullmatch(r"\s*(-----[A-Z ]+-----)([\w\s+/=]+)(-----[A-Z ]+-----)\s*", text):
        # A form's field, or a folded YAML text, drops the line breaks.
        text = "\n".join([found[1], *re.findall(".{1,64}", "".join(found[2].split())), found[3], ""])
    load = serialization.load_ssh_private_key if "BEGIN OPENSSH" in text else serialization.load_pem_private_key
    for secret in (None, passphrase) if passphrase else (None,):
        try:
            key = load(text.encode(), secret.encode() if secret else None)
            [kind] = [kind for read, kind in _KINDS.items() if isinstance(key, read)]
        except (ValueError, TypeError, UnsupportedAlgorithm):
            continue
        plain = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
        return kind.from_private_key(io.StringIO(key.private_bytes(*plain).decode())), bool(secret)
    raise SourceError(
        _("the credential's private_key cannot be read, or password is not its passphrase."),
        _("Give the whole text of an RSA, ECDSA or Ed25519 key, from -----BEGIN. PuTTYgen exports a .ppk as one."),
    )
