"""Which addresses the `hosts` of a secret allow."""

import pytest

from comporta.model.problems import problems
from comporta.model.resources import GlobalVariable
from comporta.model.secrets import Secret, endpoint

ALLOWED = {
    "API.example.com": [
        "https://api.EXAMPLE.com/a",
        "https://u:p@api.example.com.:8443",
        "mysql://u:p@api.example.com",
    ],
    "*.example.com": ["https://a.example.com", "https://a.b.example.com"],
    "erp:5432": ["postgresql://u:p@erp/db", "postgres://u:p@erp:5432/db?sslmode=require"],
    "erp": ["oracle://u:p@?datasource=erp:1521/x"],
    "http://erp": ["http://erp:80/", "https://erp/"],
    "postgres://erp": ["postgresql://u:p@erp:5432/db?sslmode=disable"],
    "127.0.0.1": ["http://127.0.0.1:8000"],
    "[::1]:8000": ["http://[::1]:8000"],
    "ação.example": ["https://AÇÃO.example"],
}
REFUSED = {
    "api.example.com": [
        "http://api.example.com",
        "https://api.example.com.other.example",
        "https://api.example.com@other.example",
        "https://other.example#@api.example.com",
        "https://other.example/api.example.com",
        "https://xapi.example.com",
        "api.example.com",
    ],
    "*.example.com": ["https://example.com", "https://xexample.com", "postgresql://u:p@other,a.example.com/db"],
    "erp:5432": ["postgresql://u:p@erp:5433/db", "postgresql://u:p@erp:5432/db?port=1", "mysql://u:p@erp/db"],
    "erp": [
        "postgresql://u:p@erp/db?hostname=other",
        "postgresql://u:p@erp/db?sslmode=disable",
        "sqlserver://u:p@erp/db?trustServerCertificate=true",
        "sqlserver://u:p@erp/db?trust_certificate=true",
        "oracle://u:p@erp?datasource=other/x",
    ],
    "https://erp": ["http://erp", "http://erp:443", "https://erp:8443"],
}


@pytest.mark.parametrize(("cases", "allowed"), [(ALLOWED, True), (REFUSED, False)])
def test_an_entry_allows_its_addresses_and_no_other(cases, allowed):
    for entry, urls in cases.items():
        assert [url for url in urls if Secret(value="x", hosts=[entry]).allows(url) != allowed] == []


def test_a_destination_prints_as_an_entry_that_allows_it():
    for url in (url for urls in ALLOWED.values() for url in urls):
        assert Secret(hosts=[str(endpoint(url))]).allows(url)


def test_a_secret_that_is_a_url_keeps_its_own_scheme_and_settings():
    assert Secret(value="http://erp/a?key=1", hosts=["erp"]).allows("http://erp/a?key=1&page=2")
    url = "postgresql://u:p@erp/db?sslmode=disable"
    assert Secret(value=url, hosts=["erp"]).allows(url)
    assert not Secret(value=url, hosts=["other"]).allows(url)


@pytest.mark.parametrize("entry", ["", "*", "a b", "https://erp/path", "u:p@erp", "erp:0", "erp:99999", "a.*.com"])
def test_an_entry_that_is_no_host_is_refused(entry):
    _variable, [problem] = problems(GlobalVariable, {"key": "A", "is_secret": True, "hosts": [entry]})
    assert "must be a host" in problem.message


def test_only_a_secret_has_hosts():
    _variable, [problem] = problems(GlobalVariable, {"key": "A", "hosts": ["erp"]})
    assert "is_secret" in problem.message
