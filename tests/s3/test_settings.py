from tests.support.project import Project


def test_loads(tmp_path, s3):
    p = Project(tmp_path / "w", warehouse=s3)
    p.ready("SELECT range AS id FROM range(5)", key=["ID"])
    p.run()
    p.ready("SELECT range AS id FROM range(1, 7)", key=["ID"])
    p.run()
    assert p.ids() == [1, 2, 3, 4, 5, 6]
    assert p("tenants", "set", "--executor", "ray")["executor"] == "ray"
