"""What every source must do."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest

from comporta.model.i18n import choose_language
from comporta.testing.conduct import ConductSuite
from comporta.testing.loads import LoadSuite
from comporta.testing.ranges import RangeSuite
from comporta.testing.specimen import Specimen
from comporta.testing.trial import Trial


class SourceSuite(LoadSuite, ConductSuite, RangeSuite):
    """Subclass it in a test module, and give it a fixture called `specimen`. Later releases may add tests."""

    @pytest.fixture
    def trial(self, tmp_path: Path, specimen: Specimen) -> Iterator[Trial]:
        with pytest.MonkeyPatch.context() as patch:
            # The machine's settings may name a real catalog, and the tests read English messages.
            for name in [name for name in os.environ if name.startswith("COMPORTA_")]:
                patch.delenv(name)
            choose_language("en")
            trial = Trial(tmp_path / "workspace", specimen)
            with closing(trial.tenant):
                yield trial
        choose_language()
