"""Fetches a node's files from a web, SFTP or S3 server, with the node's credential."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from comporta.formats.paths import File
from comporta.model.i18n import _, number
from comporta.model.resources import RETRIES
from comporta.nodes.kind import NodeContext
from comporta.sources.file_servers.credentials import S3Config, SftpConfig, WebConfig
from comporta.sources.file_servers.trip import Trip
from comporta.sources.source import C


def web_files(url: str, credential: str | None, context: NodeContext, folder: Path) -> list[File]:
    from comporta.sources.file_servers.web import fetch

    context.admit(url)
    with _trip(credential, "https", WebConfig, context) as (config, trip):
        return _logged([fetch(url, config, trip, folder, context.hide)], context)


def sftp_files(url: str, credential: str | None, context: NodeContext, folder: Path) -> list[File]:
    from comporta.sources.file_servers.sftp import fetch

    with _trip(credential, "sftp", SftpConfig, context) as (config, trip):
        assert config, "its Place needs a credential"
        return _logged(fetch(url, config, trip, folder), context)


def s3_files(url: str, credential: str | None, context: NodeContext, folder: Path) -> list[File]:
    from comporta.sources.file_servers.s3 import fetch

    with _trip(credential, "s3", S3Config, context) as (config, trip):
        return _logged(fetch(url, config or S3Config.model_validate({}), trip, folder), context)


@contextmanager
def _trip(credential: str | None, type: str, shape: type[C], context: NodeContext) -> Iterator[tuple[C | None, Trip]]:
    if credential is None:
        yield None, Trip(context.runtime.cancellation, retries=RETRIES)
        return
    with context.file_server(credential.strip(), type, shape) as (config, login):
        yield config, Trip(context.runtime.cancellation, login.password, login.retries)


def _logged(files: list[File], context: NodeContext) -> list[File]:
    size = sum(file.path.stat().st_size for file in files)
    context.log(_("files fetched: {count}; bytes: {size}.", count=number(len(files)), size=number(size)))
    return files
