import gc
import os
import sys
from contextlib import nullcontext

import pytest
import sqlalchemy as sa
from hypothesis.internal.conjecture import providers

from comporta.model.i18n import choose_language
from scripts.postgres_server import postgres_server, programs
from scripts.s3_server import program, s3_server
from tests.support.project import TENANT, ZONE, Project, invoke, new_prefix
from tests.support.quick import Measure, Quick
from tests.support.server import serving
from tests.support.source import Database

for name in [name for name in os.environ if name.startswith(("COMPORTA_", "AWS_"))]:
    del os.environ[name]
os.environ["COMPORTA_LANG"] = "en"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
choose_language()

_SERVERS = {"s3_environment", "served", "endpoint", "browser"}
"""The fixtures that start more than PostgreSQL."""
_FOLDER = "work space [ç]"


def _folder():
    """Deletion vectors are refused under a space or an accent."""
    return "work[space]" if Project.with_vectors else _FOLDER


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


@pytest.fixture(scope="session", autouse=True)
def _statements_compiled_once():
    """SQLAlchemy keeps them by engine and dialect, so each test's new catalog would compile them all again."""
    create, dialects, compiled = sa.create_engine, {}, sa.util.LRUCache(2000)

    def shared(url, **options):
        if (engine := create(url, **options)).name == "sqlite":
            engine.dialect = dialects.setdefault(engine.name, engine.dialect)
            engine.update_execution_options(compiled_cache=compiled)
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sa, "create_engine", shared)
        yield


@pytest.fixture(scope="session")
def postgres_port():
    if programs() is None and not os.environ.get("CI"):
        pytest.skip("PostgreSQL's server programs are not installed")
    with postgres_server() as port:
        yield port


@pytest.fixture(scope="session")
def s3_environment():
    if program() is None and not os.environ.get("CI"):
        pytest.skip("SeaweedFS is not installed")
    with s3_server() as environment:
        yield environment


@pytest.fixture
def s3(s3_environment, monkeypatch):
    """An unused prefix, as a URI. The environment reaches its store."""
    for name, value in s3_environment.items():
        monkeypatch.setenv(name, value)
    return new_prefix()


@pytest.fixture(scope="session", autouse=True)
def _all_on_s3(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("--on-s3"):
            for name, value in request.getfixturevalue("s3_environment").items():
                patch.setenv(name, value)
            patch.setattr(Project, "on_s3", True)
        yield


@pytest.fixture(scope="session", autouse=True)
def _all_with_vectors(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Project, "with_vectors", request.config.getoption("--deletion-vectors"))
        yield


@pytest.fixture(autouse=True)
def _store(request, monkeypatch):
    """Puts new projects' warehouses on S3, the second time for a test marked `both_stores`."""
    if getattr(request, "param", None) == "s3":
        request.getfixturevalue("s3")
        monkeypatch.setattr(Project, "on_s3", True)
    elif request.node.get_closest_marker("on_disk"):
        monkeypatch.setattr(Project, "on_s3", False)


@pytest.fixture
def sampled(request, _store):
    """Whether this is the second time of a test marked `both_stores`, when a part of a long one will do."""
    return Project.on_s3 and not request.config.getoption("--on-s3")


@pytest.fixture
def erp(postgres_port):
    with Database(postgres_port) as database:
        yield database


def pytest_addoption(parser):
    parser.addoption("--through-server", action="store_true", help="send every project's commands through a server")
    parser.addoption("--on-s3", action="store_true", help="put every project's warehouse on S3")
    parser.addoption("--deletion-vectors", action="store_true", help="turn them on for every project's tables")
    parser.addoption("--thorough", action="store_true", help="also run the long cases that thorough.txt lists")
    parser.addoption("--quick", action="store_true", help="run only the quick suite")
    parser.addoption("--measure", action="store_true", help="choose the quick suite again, by timing it")


def pytest_configure(config):
    if config.getoption("--measure"):
        config.pluginmanager.register(Measure())
    elif config.getoption("--quick"):
        config.pluginmanager.register(Quick())


def pytest_generate_tests(metafunc):
    if "way" in metafunc.fixturenames and metafunc.definition.get_closest_marker("both_ways"):
        metafunc.parametrize("way", ["embedded", "server"], indirect=True)
    if metafunc.definition.get_closest_marker("both_stores") and not metafunc.config.getoption("--on-s3"):
        metafunc.parametrize("_store", ["disk", "s3"], indirect=True)


def pytest_itemcollected(item):
    given = item.callspec.params if hasattr(item, "callspec") else {}
    is_second_time = given.get("_store") == "s3" or given.get("way") == "server"
    if is_second_time or _SERVERS & set(item.fixturenames):
        item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    # What is imported stays to the end, so the garbage collector need not go through it again and again.
    gc.set_threshold(50_000)
    with pytest.MonkeyPatch.context() as patch:
        # Where Python is told to keep no bytecode, each run would rewrite every file's assertions.
        patch.setattr(sys, "dont_write_bytecode", False)
        result = yield
    gc.freeze()
    return result


def pytest_collection_modifyitems(config, items):
    """`both_stores(name=[values])` keeps to those cases on S3. A run of the whole suite leaves the long cases out."""
    is_whole_suite = config.args_source == pytest.Config.ArgsSource.TESTPATHS and not config.getoption("keyword")
    listed = (config.rootpath / "tests" / "thorough.txt").read_text(encoding="utf-8").splitlines()
    left_out = set(listed if is_whole_suite and not config.getoption("--thorough") else ())

    def is_wanted(item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        only = item.get_closest_marker("both_stores").kwargs if given.get("_store") == "s3" else {}
        return item.nodeid not in left_out and all(given[name] in values for name, values in only.items())

    items[:] = filter(is_wanted, items)


@pytest.fixture
def way(request, monkeypatch):
    """Gives a project with its commands embedded or, the second time for a test marked `both_ways`, served."""
    default = "server" if request.config.getoption("--through-server") else "embedded"
    if getattr(request, "param", default) == "embedded":
        return nullcontext
    return lambda project: serving(project, monkeypatch)


@pytest.fixture(scope="session")
def blank_workspace(tmp_path_factory):
    """The folder that `init` leaves. Copying it takes a tenth of the time."""
    root = tmp_path_factory.mktemp("blank") / _FOLDER
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPORTA_CONFIG", str(root.with_name("config")))
        code, _output, errors = invoke("init", TENANT, root, "--timezone", ZONE, "--workspace", root.parent)
    assert code == 0, errors
    return root


@pytest.fixture
def project(tmp_path, erp, way, blank_workspace):
    """A workspace whose credential `erp` reads the `erp` fixture."""
    with way(made := Project(tmp_path / _folder(), erp, blank=blank_workspace)):
        yield made


@pytest.fixture
def offline(tmp_path, way, blank_workspace):
    """A workspace whose credential `erp` reads an empty DuckDB file."""
    with way(made := Project(tmp_path / _folder(), blank=blank_workspace)):
        yield made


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
    return Project(tmp_path / _folder(), erp, catalog)


@pytest.fixture
def served(project, monkeypatch):
    """As `project`, with its commands going through `project.server`."""
    with serving(project, monkeypatch):
        yield project
