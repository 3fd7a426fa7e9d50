"""Writes web/openapi.json, from which the web app's client is generated."""

import json
from pathlib import Path

from comporta.api.wire import PREFIX
from comporta.server.app import build_app
from comporta.server.parameters import TENANT


def main() -> None:
    """A page works in one tenant, which the client puts in every path; so the tenant's routes lose that part here."""
    document = build_app(None).openapi()
    paths = {path.removeprefix(PREFIX + TENANT) or "/": item for path, item in document["paths"].items()}
    for path, item in paths.items():
        for operation in item.values() if "{tenant_id}" not in path else ():
            operation["parameters"] = [each for each in operation.get("parameters", ()) if each["name"] != "tenant_id"]
    # openapi-fetch turns the tuples of a reply into arrays, which would then fit no type of the schema's.
    document["components"]["schemas"]["Ref"] = {"type": "array", "items": {"type": ["string", "integer"]}}
    text = json.dumps({**document, "paths": paths}, indent=1).replace('-Output"', '"')
    (Path(__file__).parents[1] / "web" / "openapi.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
