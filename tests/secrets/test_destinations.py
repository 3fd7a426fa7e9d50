"""A credential's stored password goes only where it was given for."""

import uuid
from contextlib import closing

import pytest

from comporta.api.desks import Restoring
from comporta.catalog.site import Site
from comporta.model.errors import NotAllowedError
from comporta.model.refs import Ref
from comporta.tenant.resources.save import restore
from comporta.tenant.secrets.stored import stored_login
from comporta.tenant.tenants import TenantStates
from tests.support.project import TENANT

FAR = {"hostname": "a.invalid", "database": "erp", "username": "etl"}


def drops(project, type="postgresql", **body):
    project.save("credential", 2, key="far", type=type, **body)
    return "secret-dropped" in project.text("push") + project.errors


@pytest.fixture
def tenant(offline):
    with closing(Site(offline.root / ".lumo")) as site:
        yield TenantStates(site, offline.root).get(TENANT)


def test_any_change_of_the_destination_drops_it_and_no_other_change_does(offline):
    assert not drops(offline, config={**FAR, "hostname": "b.invalid"})
    assert not drops(offline, config=FAR), "it has no password yet"
    for change in ({"hostname": "b.invalid"}, {"port": 5433}, {"sslmode": "disable"}, {"hostaddr": "127.0.0.1"}):
        assert not drops(offline, config=FAR, password="s3cret")
        assert drops(offline, config=FAR | change), change
    for change in ({"agentId": 1}, {"type": "mysql"}):
        assert not drops(offline, config=FAR, password="s3cret")
        assert drops(offline, config=FAR, **change), change
    assert not drops(offline, config=FAR, password="s3cret")
    assert not drops(
        offline, "postgres", config={"host": "A.invalid", "port": "5432", "database": "b", "username": "c"}
    )


def test_a_credential_that_lost_it_does_not_connect_until_it_is_given_again(offline, erp):
    user = f"etl_{uuid.uuid4().hex}"
    erp(f"CREATE ROLE {user} LOGIN PASSWORD 's3cret'")
    config = erp.config | {"username": user}
    drops(offline, config=config, password="s3cret")
    assert offline("credential", "test", "credential:2")["ok"]
    # Neither going back, nor a login that needs no password, hides the loss.
    assert drops(offline, config=config | {"sslmode": "disable"})
    assert not drops(offline, config=erp.config)
    offline("credential", "test", "credential:2", code=9)
    assert "the password of the credential far was dropped" in offline.errors
    drops(offline, config=config, password="s3cret")
    assert offline("credential", "test", "credential:2")["ok"]


def test_secure_fields_go_with_the_address_and_take_the_password_with_them(offline, tenant):
    def push(dsn, password=None, **config):
        return drops(offline, "odbc", config={"odbcconnection": f"DSN={dsn}", **config}, password=password)

    assert not push("a", "s3cret", secureFields={"Token": "t"})
    assert not push("a", secureFields={"Token": "t"})
    assert push("a", secureFields={"Server": "b.invalid"})
    assert not push("a", "s3cret")
    assert push("b", "s3cret")
    assert tenant.catalog.resources.secrets(Ref("credential", 2)) == {"password": "s3cret"}


def test_a_restored_version_does_not_take_the_newer_password_to_its_address(offline, tenant):
    drops(offline, config=FAR, password="old")
    drops(offline, config=FAR | {"hostname": "b.invalid"}, password="new")
    saved = restore(tenant, Ref("credential", 2), Restoring(version=1))
    assert [each.code for each in saved.findings] == ["secret-dropped"]
    assert tenant.catalog.resources.secrets(Ref("credential", 2)) == {}


def test_a_job_that_began_earlier_gets_the_new_password_only_with_the_new_address(offline, tenant):
    drops(offline, config=FAR, password="old")
    earlier = tenant.resources()
    drops(offline, config=FAR | {"hostname": "b.invalid"}, password="new")
    login = stored_login(tenant, earlier, "far")
    assert (login.config["hostname"], login.password) == ("b.invalid", "new")


def test_the_password_for_an_agents_localhost_is_given_to_no_other_machine(offline, tenant):
    offline("new", "agent", "--name", "branch")
    drops(offline, config=FAR, password="s3cret", agentId=2)
    assert stored_login(tenant, tenant.resources(), "far", agent=1).password == "s3cret"
    drops(offline, config=FAR | {"hostname": "localhost"}, password="s3cret", agentId=2)
    assert stored_login(tenant, tenant.resources(), "far", agent=2).password == "s3cret"
    with pytest.raises(NotAllowedError, match="agent:2's own machine"):
        stored_login(tenant, tenant.resources(), "far", agent=1)
