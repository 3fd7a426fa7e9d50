"""The quick suite: of each file, the first tests that fit in its share of a minute, as `--measure` last found."""

import json
from collections import Counter
from pathlib import Path
from time import perf_counter

import pytest

COUNTS = Path(__file__).parents[1] / "quick.json"
"""How many tests fit, for each file that does not fit whole."""
_SECONDS_A_FILE = 0.7
_SHARED = ("postgres_port", "blank_workspace")
"""The fixtures that are charged to no file."""


def _counts():
    return json.loads(COUNTS.read_text(encoding="utf-8"))


def _file(test):
    return test.nodeid.partition("::")[0]


class Quick:
    """The plug-in of `--quick`."""

    def __init__(self):
        self.counts = _counts()

    def pytest_ignore_collect(self, collection_path, config):
        left_out = {config.rootpath / file for file, count in self.counts.items() if not count}
        return collection_path in left_out or None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        seen = Counter()

        def fits(item):
            seen[file := _file(item)] += 1
            return seen[file] <= self.counts.get(file, len(items))

        items[:] = [item for item in items if not item.get_closest_marker("slow") and fits(item)]


class Measure:
    """The plug-in of `--measure`, which runs each file until its share is spent."""

    def __init__(self):
        self.spent, self.fitted, self.shared = Counter(), Counter(), 0.0

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        self.files = set(map(_file, items))
        items[:] = [item for item in items if not item.get_closest_marker("slow")]

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        began = perf_counter()
        try:
            return (yield)
        finally:
            self.shared += perf_counter() - began if fixturedef.argname in _SHARED else 0

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        if self.spent[file := _file(item)] > _SECONDS_A_FILE:
            item.add_marker(pytest.mark.skip(reason="its file's share is spent"))
        began, self.shared = perf_counter(), 0.0
        result = yield
        self.spent[file] += max(perf_counter() - began - self.shared, 0)
        self.fitted[file] += self.spent[file] <= _SECONDS_A_FILE
        return result

    def pytest_sessionfinish(self, session, exitstatus):
        if exitstatus == pytest.ExitCode.OK:
            root = session.config.rootpath
            counts = {file: count for file, count in _counts().items() if file not in self.files}
            counts = {file: count for file, count in counts.items() if (root / file).exists()}
            for file in self.files:
                if not 0 < self.spent[file] <= _SECONDS_A_FILE:
                    counts[file] = self.fitted[file]
            COUNTS.write_text(json.dumps(counts, indent=0, sort_keys=True) + "\n", encoding="utf-8")
