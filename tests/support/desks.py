"""A flow on a desk, and the files that commands name after it."""

from ruamel.yaml import YAML

from tests.support.project import Project

NEW_ROWS = "SELECT id, v FROM t WHERE id > {LastDataPoint}"


def file_of(project, ref):
    kind, id = ref.split(":")
    found = list((project.root / f"{kind}s").glob(f"*--{id}.yaml"))
    assert len(found) <= 1
    return found[0] if found else None


def body_of(project, ref):
    return list(YAML(typ="safe").load_all(file_of(project, ref)))[1]


def edit(project, ref, old, new):
    path = file_of(project, ref)
    text = path.read_text(encoding="utf-8")
    assert old in text, text
    path.write_text(text.replace(old, new), encoding="utf-8")


def change(project, ref, **keys):
    header, body = YAML(typ="safe").load_all(file_of(project, ref))
    YAML().dump_all([header, body | keys], file_of(project, ref))


def unsettled(project):
    results = project("status")["results"]
    return {f"{each['kind']}:{each['id']}": each["state"] for each in results if each["state"] != "unchanged"}


def publish(project, flow, *flags, code=0):
    return project("flow", "publish", f"flow:{flow}", "--desk", 1, *flags, code=code)


def published(project: Project, query=NEW_ROWS, load_type="Incremental", column="ID", key=("ID",), **body):
    """flow:1 has loaded the three rows of `t` into table:1, and is on dw-desk:1."""
    project.duck("CREATE TABLE t AS SELECT id::INT AS id, 10 * id AS v FROM range(1, 4) r(id)")
    project("new", "dw-desk", "--name", "Vendas")
    project.ready(query, load_type, column, key, **body)
    project.run("Total")
    publish(project, 1)
