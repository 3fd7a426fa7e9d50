"""Wrote `typed-0.1.0.zip`, a tenant with passwords typed into it. It was run as a script in a checkout of 0.1.0.

Its flows call http://api.test, which a proxy on loopback plays.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.http.server import Server
from tests.release.keeping import _forget_the_folder, _postgresql_catalog
from tests.support.project import Project, node

SECRETS = ["first-token-4711", "second-token-4712", "removed-token-4713", "variable-pass-4714", "hook-pass-4715"]
SECRETS += ["own-pass-4716", "query-pass-4717"]


def asked(request):
    return [request.target, request.headers["Authorization"], request.body.decode()]


def _use(project):
    def flow(id, **options):
        project.table(id=id)
        project.flow([node("api", "HTTPRequest", **options)], id=id, table=id)

    shop = {"key": "SHOP", "value": f"http://etl:{SECRETS[3]}@api.test"}
    project.save("variables", items=[shop, {"key": "OTHER", "value": "kept-secret", "is_secret": True}])
    project.save("dw-desk", 1)
    project.save("schedule", 1, flows=[{"flow_etl_id": 1}], notify=[f"json://etl:{SECRETS[4]}@api.test/hook"])
    flow(2, URL="{SHOP}/shop", Body={"senha": SECRETS[5]})
    flow(3, URL="http://api.test/gone", Headers={"X-Api-Key": SECRETS[2]})
    project.table(id=4)
    project.flow(f"SELECT length('postgresql://etl:{SECRETS[6]}@db/erp') AS id", id=4, table=4)
    for token in SECRETS[:2]:
        flow(1, URL="http://api.test/orders", Auth={"Type": "bearer", "Token": token})
        project("push")
    project("rm", "flow:3")
    project("flow", "publish", "flow:1", "--desk", "1")
    project("clone", "flow:1")
    for id in (1, 2, 4):
        project.run(flow=id)


if __name__ == "__main__":
    proxy = Server([{"id": 1}])
    os.environ.update(COMPORTA_LANG="en", http_proxy=proxy.url, no_proxy="127.0.0.1")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "kept")
        _use(made := Project(folder / "workspace"))
        _forget_the_folder(made)
        made("backup", folder / "backup")
        dump = _postgresql_catalog(folder / "backup", Path(scratch, "restored"))
        (folder / "postgresql.sql").write_text(dump, encoding="utf-8")
        (folder / "known.json").write_text(json.dumps(list(map(asked, proxy.requests))), encoding="utf-8")
        (made.root / "erp.duckdb").unlink()
        shutil.rmtree(made.root / ".lumo/schemas")
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder)
