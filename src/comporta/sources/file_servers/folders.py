"""Fetches the files that a pattern matches, from a server that has folders."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from pathlib import Path
from typing import Any

from fsspec import AbstractFileSystem  # type: ignore[import-untyped]

from comporta.api.cancellation import on_a_thread
from comporta.formats.paths import File
from comporta.formats.patterns import chosen, each_once, split_pattern, walk
from comporta.model.errors import ComportaError, SourceError
from comporta.model.i18n import _
from comporta.sources.file_servers.trip import Trip, local_name, require_room

Entry = dict[str, Any]
"""As fsspec describes a file: `name`, `type`, `size` and `mtime`. A link also has `real`, where it leads."""
QUIET_SECONDS = 2
"""A file that was written less long ago may still be on its way to the server."""


class Server(ABC):
    """fsspec's own glob is not used: it minds letter case, and passes over a folder that it fails to list."""

    at_once = 1

    def __init__(self, files: AbstractFileSystem, origin: str, trip: Trip) -> None:
        self.files, self.origin, self.trip = files, origin, trip

    def entries(self, folder: str) -> list[Entry]:
        return list(self.files.ls(folder, detail=True))

    def real(self, path: str) -> str:
        """The path with no link in it."""
        return path

    @abstractmethod
    def chunks(self, entry: Entry) -> Iterator[bytes]: ...

    @abstractmethod
    def failure(self, error: Exception, place: str) -> SourceError: ...


def fetch_matching(server: Server, pattern: str, folder: Path) -> list[File]:
    """Each came whole, and was still the same when the last had come."""
    try:
        if not (found := _matching(server, pattern)):
            raise SourceError(
                _("no file matches {path}.", path=server.origin + pattern),
                _("Correct Path: a file, or a pattern such as data/*.csv. Folders' names mind letter case."),
            )
        require_room(folder, sum(entry["size"] for entry in found.values()))
        files = [File(folder / f"{index}{local_name(name)}", name) for index, name in enumerate(found)]
        _copy_all(server, files, found)
        age = time.time() - max(entry["mtime"].timestamp() for entry in found.values())
        server.trip.cancellation.sleep(min(QUIET_SECONDS - age, QUIET_SECONDS))
        now = _matching(server, pattern)
    except ComportaError:
        raise
    except Exception as error:
        raise server.failure(error, server.origin + pattern) from None
    for name, entry in found.items():
        if any(now.get(name, {}).get(key) != entry[key] for key in ("size", "mtime")):
            raise server.trip.changed(name)
    return files


def _matching(server: Server, pattern: str) -> dict[str, Entry]:
    """By their names from the last folder that has no wildcard, in order."""
    if not {"*", "?"} & set(pattern):
        # A login may be allowed to read a file, and not to list its folder.
        with suppress(FileNotFoundError):
            if (entry := server.files.info(pattern))["type"] == "file":
                return {pattern.rpartition("/")[2]: entry}
    base, parts = split_pattern(pattern)

    @cache
    def listed(under: str) -> dict[tuple[str, str], Entry]:
        server.trip.cancellation.check()
        try:
            entries = server.entries(path := base + under)
        except FileNotFoundError:
            return {}
        except ComportaError:
            raise
        except Exception as error:
            raise server.failure(error, server.origin + path) from None
        return {(each["type"], each["name"].rpartition("/")[2]): each for each in entries}

    def listing(under: str, part: str, folders: bool) -> list[str]:
        return chosen([name for type, name in listed(under) if type == ("directory" if folders else "file")], part)

    @cache
    def real(under: str) -> str:
        return server.real(base + under).rstrip("/")

    found, places = {}, {}
    for name in walk(parts, listing):
        under = name.removesuffix(last := name.rpartition("/")[2])
        found[name] = listed(under)["file", last]
        places[name] = found[name].get("real") or f"{real(under)}/{last}"
    return {name: found[name] for name in each_once(real(""), places)} if found else {}


def _copy_all(server: Server, files: list[File], entries: dict[str, Entry]) -> None:
    waiting, failures = iter(files), list[Exception]()

    def copy() -> None:
        for file in waiting:
            if failures:
                return
            try:
                _copy(server, file, entries[file.name])
            except Exception as error:
                failures.append(error)

    for each in [on_a_thread(partial(copy_context().run, copy)) for _each in files[: server.at_once]]:
        each.result()
    if failures:
        raise failures[0]


def _copy(server: Server, file: File, entry: Entry) -> None:
    try:
        size = server.trip.save(server.chunks(entry), file.path)
    except ComportaError:
        raise
    except FileNotFoundError:
        size = None
    except Exception as error:
        raise server.failure(error, file.name) from None
    if size != entry["size"]:
        raise server.trip.changed(file.name)
