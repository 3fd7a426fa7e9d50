"""A credential that moves takes its stored password along, and a push says so."""

import pytest


@pytest.mark.both_ways
def test_a_new_host_with_the_old_password_warns(offline):
    def push(host_key, host, username="etl", **secret):
        config = {host_key: host, "database": "erp", "username": username}
        offline.save("credential", 2, key="far", type="postgresql", config=config, **secret)
        return offline.text("push") + offline.errors

    assert "secret-kept" not in push("hostname", "a.invalid")
    assert "secret-kept" not in push("hostname", "b.invalid"), "it has no password yet"
    assert "secret-kept" not in push("hostname", "b.invalid", password="s3cret")
    assert "secret-kept" not in push("host", "b.invalid", username="other")
    assert "[secret-kept] host changed, and the stored password will be sent there" in push("host", "c.invalid")
    assert "secret-kept" not in push("host", "d.invalid", password="an0ther")
