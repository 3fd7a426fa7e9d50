"""The built-in agent's own way to the warehouse. It has the server's environment, so no key is sent to it."""

from comporta.api.assignments import RayStaging
from comporta.api.files import Folder


def open_staging(place: RayStaging) -> Folder:
    from comporta.warehouse.storage import Storage

    return Storage.s3(place.warehouse, "").staging(place.name)
