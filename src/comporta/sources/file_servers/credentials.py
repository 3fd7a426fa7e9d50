"""The credentials of HTTPS, SFTP and S3 servers."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape, invalid
from comporta.sources.plugins import deferred
from comporta.sources.source import Service, port_field

_COMMON: dict[str, Any] = {"x-common": True}
HOST_KEY = re.compile(r"AAAA[\w+/]{60,}=*|(?<![\w+/])[\w+/]{43}(?![\w+/])")
"""A public key, or the SHA-256 fingerprint of one, as ssh-keyscan, ssh-keygen and SFTP programs print them."""


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s@?#/]+(/[^\s?#]*)?", text, re.IGNORECASE):
        raise invalid(_("must start with https:// or http://, and hold no login and no query."))
    return text


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[\da-fA-F.]*:[\da-fA-F.]*:[\da-fA-F:.]+", text):
        raise invalid(_("must be only a name or an address, with no sftp://, port or folder."))
    return text


def _host_key(text: str) -> str:
    if not HOST_KEY.search(text):
        raise invalid(_("must be a fingerprint that starts with SHA256:, or a public key."))
    return text


_WebAddress = Annotated[str, AfterValidator(_web_address)]


class WebConfig(Shape):
    url: _WebAddress = Field(
        description=later("The server, which alone gets the password. credential test asks for this address."),
        examples=["https://arquivos.example.com/"],
    )
    username: Name | None = Field(
        None,
        description=later("For a basic login. Without it, the password is sent as a bearer token."),
        examples=["etl"],
        json_schema_extra=_COMMON,
    )
    header: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9_-]+$",
        description=later("The header that carries the token as it is, for a server that takes no bearer token."),
        examples=["X-Api-Key"],
    )


class SftpConfig(Shape):
    hostname: Annotated[str, AfterValidator(_host_name)] = Field(
        description=later("The server's name or address."), examples=["sftp.example.com"]
    )
    port: int = port_field(22)
    username: Name = Field(description=later("The login. One that may only read is best."), examples=["etl"])
    host_key: Annotated[str, AfterValidator(_host_key)] | None = Field(
        None,
        description=later(
            "The server's SHA256 fingerprint or public key; several may be listed. Without it nothing is sent, and "
            "credential test shows the one that it sees."
        ),
        examples=["SHA256:Zm9yIGV4YW1wbGUgb25seSwgbm90IGEgcmVhbCBrZXk"],
        json_schema_extra=_COMMON,
    )
    private_key: str | None = Field(
        None,
        repr=False,
        description=later("The text of a private key to log in with. It is a secret; password is its passphrase."),
        examples=["-----BEGIN OPENSSH PRIVATE KEY----- …"],
    )


class S3Config(Shape):
    access_key_id: Name | None = Field(
        None,
        description=later("The key's id; the secret key is the password. Without it, reading is anonymous."),
        examples=["AKIAEXAMPLE"],
        json_schema_extra=_COMMON,
    )
    session_token: str | None = Field(
        None,
        repr=False,
        description=later("The token that comes with temporary keys. It is a secret."),
        examples=["IQoJb3JpZ2luX2Vj…"],
    )
    region: str | None = Field(
        None,
        pattern=r"^[A-Za-z0-9_-]+$",
        description=later("The bucket's region. Asked of the store unless given."),
        examples=["sa-east-1"],
        json_schema_extra=_COMMON,
    )
    endpoint: _WebAddress | None = Field(
        None,
        description=later("The address of a store other than Amazon's."),
        examples=["https://s3.example.com"],
        json_schema_extra=_COMMON,
    )
    bucket: Name | None = Field(
        None,
        description=later("A bucket for credential test to try, if the key may not list them all."),
        examples=["vendas"],
    )


def _service(name: str, config: type[Shape], module: str, *harmless: str) -> Service[Any]:
    return Service(name, config, deferred(f"{__package__}.{module}:check"), harmless_keys=harmless)


FILE_SERVERS = {
    "https": _service("https", WebConfig, "web", "username"),
    "sftp": _service("sftp", SftpConfig, "sftp", "username", "private_key"),
    "s3": _service("s3", S3Config, "s3", "access_key_id", "session_token", "region", "bucket"),
}
