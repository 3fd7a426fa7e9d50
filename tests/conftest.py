import os

import pytest
from hypothesis.internal.conjecture import providers

from comporta.model.i18n import choose_language
from scripts.postgres_server import postgres_server, programs
from tests.support.project import Project
from tests.support.server import serving
from tests.support.source import Database

for name in [name for name in os.environ if name.startswith("COMPORTA_")]:
    del os.environ[name]
os.environ["COMPORTA_LANG"] = "en"
choose_language()


@pytest.fixture(autouse=True)
def _seeds_alone_decide(monkeypatch):
    """Hypothesis also draws from the literals of whatever modules are loaded, which differ from run to run."""
    monkeypatch.setattr(providers, "_get_local_constants", lambda: providers._local_constants)


@pytest.fixture(autouse=True)
def _short_back_off(monkeypatch):
    monkeypatch.setattr("comporta.engine.retries.FIRST_WAIT", 0.01)


@pytest.fixture(autouse=True)
def _no_real_logins(monkeypatch, tmp_path):
    monkeypatch.setenv("COMPORTA_CONFIG", str(tmp_path / "config"))


@pytest.fixture(scope="session")
def postgres_port():
    if programs() is None and not os.environ.get("CI"):
        pytest.skip("PostgreSQL's server programs are not installed")
    with postgres_server() as port:
        yield port


@pytest.fixture
def erp(postgres_port):
    with Database(postgres_port) as database:
        yield database


@pytest.fixture
def project(tmp_path, erp):
    """A workspace whose credential `erp` reads the `erp` fixture."""
    return Project(tmp_path / "work space [ç]", erp)


@pytest.fixture
def offline(tmp_path):
    """A workspace whose credential `erp` reads an empty DuckDB file."""
    return Project(tmp_path / "work space [ç]")


@pytest.fixture(params=["sqlite", "postgresql"])
def catalog(request):
    """Each kind in turn: None, then a PostgreSQL URL."""
    if request.param == "sqlite":
        yield None
        return
    with Database(request.getfixturevalue("postgres_port")) as database:
        yield database.url


@pytest.fixture
def either(tmp_path, erp, catalog):
    """As `project`, on each kind of catalog."""
    return Project(tmp_path / "work space [ç]", erp, catalog)


@pytest.fixture
def served(project, monkeypatch):
    """As `project`, with its commands going through `project.server`."""
    with serving(project, monkeypatch):
        yield project
