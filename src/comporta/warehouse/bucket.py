"""How a prefix on S3 is reached. Arrow moves the data and Delta Lake keeps the log, so both are told one place."""

import os
import re
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from deltalake.exceptions import DeltaError
from pyarrow import fs

from comporta.api.stores import KEY_VARIABLES, StoreError
from comporta.model.certificates import store_certificate_advice
from comporta.model.i18n import _

_CONNECT_SECONDS, _SILENT_SECONDS = 5, 20
# Delta Lake alone reads these, and would go elsewhere than Arrow, as someone else, or without the conditional put.
_ONE_SIDED = (
    *("AWS_ENDPOINT", "AWS_S3_ENDPOINT", "AWS_IAM_ROLE_ARN", "AWS_S3_ASSUME_ROLE_ARN"),
    *("AWS_S3_ALLOW_UNSAFE_RENAME", "AWS_S3_LOCKING_PROVIDER", "AWS_CONDITIONAL_PUT", "AWS_COPY_IF_NOT_EXISTS"),
)


@dataclass(frozen=True)
class Bucket:
    """Where the warehouse is on S3. It holds no key: each client finds its own, wherever it runs."""

    uri: str
    endpoint: str | None
    region: str

    @classmethod
    def from_environment(cls, uri: str) -> "Bucket":
        if name := next(filter(os.environ.get, _ONE_SIDED), None):
            raise StoreError(
                _("{name} is set, and only one of the two S3 clients in Comporta would follow it.", name=name),
                _("Unset it. A store is named by AWS_ENDPOINT_URL, and a role by a profile."),
            )
        if bool(os.environ.get(KEY_VARIABLES[0])) != bool(os.environ.get(KEY_VARIABLES[1])):
            raise StoreError(_("only one of {0} and {1} is set.").format(*KEY_VARIABLES), _("Set both, or neither."))
        endpoint = _endpoint()
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or (endpoint and "us-east-1")
        if not region:
            raise StoreError(
                _("the warehouse is {uri}, and neither AWS_REGION nor AWS_ENDPOINT_URL is set.", uri=uri),
                _("Set the bucket's region or, for a store other than Amazon's, its address."),
            )
        return cls(uri, endpoint, region)

    def filesystem(self, silent_seconds: int = _SILENT_SECONDS) -> fs.S3FileSystem:
        return fs.S3FileSystem(
            region=self.region,
            endpoint_override=self.endpoint,
            connect_timeout=_CONNECT_SECONDS,
            request_timeout=silent_seconds,
            # A small file is then one request rather than three.
            allow_delayed_open=True,
        )

    @property
    def delta_options(self) -> dict[str, str]:
        options = {
            "AWS_REGION": self.region,
            "conditional_put": "etag",
            "connect_timeout": f"{_CONNECT_SECONDS}s",
            "max_retries": "3",
            "retry_timeout": f"{_SILENT_SECONDS}s",
        }
        if self.endpoint:
            options |= {"AWS_ENDPOINT_URL": self.endpoint, "allow_http": str(self.endpoint[:5] == "http:").lower()}
            if not os.environ.get(KEY_VARIABLES[0]):
                # With an endpoint, it would not look in the profiles.
                options["AWS_FORCE_CREDENTIAL_LOAD"] = "true"
        return options

    def put_new(self, path: str, content: bytes) -> None:
        """A conditional put, which neither Arrow nor Delta Lake offers for our own bytes. It fails as they do."""
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.session import Session

        config = Config(
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=_SILENT_SECONDS,
            retries={"mode": "standard", "max_attempts": 3},
            s3={"addressing_style": "path" if self.endpoint else "auto"},
            # Under "auto" it would ask the machine's metadata service for the region.
            defaults_mode="legacy",
            request_checksum_calculation="when_required",
            ignore_configured_endpoint_urls=True,
        )
        bucket, _slash, key = path.partition("/")
        # With keys, the other clients need no profile, and read no other variable for them.
        keys = {name.lower(): value for name in KEY_VARIABLES if (value := os.environ.get(name))}
        keys = keys if os.environ.get(KEY_VARIABLES[0]) else {}
        try:
            session = Session({"profile": (None, None, None, None)} if keys else None)
            options = {"endpoint_url": self.endpoint, "verify": _authorities(), "config": config, **keys}
            with closing(session.create_client("s3", self.region, **options)) as client:
                client.put_object(Bucket=bucket, Key=key, Body=content, IfNoneMatch="*")
        except ClientError as error:
            reply = error.response["ResponseMetadata"]
            tries = f" after {reply['RetryAttempts']} retries" if reply.get("RetryAttempts") else ""
            raise OSError(f"status code {reply['HTTPStatusCode']}{tries}: {error.response['Error']['Code']}") from None
        except BotoCoreError as error:
            raise OSError(str(error)) from None

    def failure(self, error: Exception) -> StoreError:
        facts = {"uri": self.uri, "store": self.endpoint or self.region, "error": without_keys(error)}
        return StoreError(
            _("the warehouse {uri} ({store}) cannot be used: {error}", **facts),
            store_certificate_advice(error)
            or _("Check that the store is up and has the bucket, and the AWS_* settings: address, region and keys."),
        )

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except (OSError, DeltaError) as error:
            raise self.failure(error) from None


def is_of_store(error: Exception) -> bool:
    """Whether a request to the store failed. Delta Lake raises the same type for a damaged log."""
    return isinstance(error, OSError) or bool(re.search(r"Generic S3 error|Error performing|HTTP error", str(error)))


def is_unanswered(error: Exception) -> bool:
    """Whether the store may have done what was asked, since it did not plainly refuse the first try."""
    text = without_keys(error)
    return is_of_store(error) and (" retries" in text or not re.search(r"status code:? 4\d\d", text))


def without_keys(error: Exception) -> str:
    """The error's text with the S3 keys masked, since a store's reply may quote the request that it refused."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    text = re.sub(r"(?s)(<\?xml.*?)?<Error>.*?<Code>(.*?)</Code>.*", r"\2", text)
    for key in filter(None, map(os.environ.get, KEY_VARIABLES)):
        text = text.replace(key, "***")
    return " ".join(text.replace("↳", "").split())


def _authorities() -> str | None:
    """Those that the other clients trust: SSL_CERT_FILE's, or the system's."""
    return ssl.get_default_verify_paths().cafile


def _endpoint() -> str | None:
    name = next(filter(os.environ.get, ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")), None)
    if name is None:
        return None
    url = os.environ[name].strip().rstrip("/")
    if not re.fullmatch(r"https?://(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d{1,5})?", url, re.ASCII):
        # Not shown, since it may hold a password.
        raise StoreError(
            _("{name} is not the address of a store.", name=name), _("Write it as https://host or http://host:port.")
        )
    return url
