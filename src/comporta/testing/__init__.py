"""The suite that every source passes, for the authors of plug-ins. It needs pytest."""

import pytest

# So that a failure shows the values that it compared.
pytest.register_assert_rewrite("comporta.testing.suite")

from comporta.testing.specimen import TABLE, Specimen  # noqa: E402
from comporta.testing.suite import SourceSuite  # noqa: E402

__all__ = ["TABLE", "SourceSuite", "Specimen"]
