"""Loads Arrow without what only the scripts' own processes need: pandas, and threads for linear algebra."""

import os
import sys

_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


class _NoPandas:
    def find_spec(self, name: str, _path: object, _target: object = None, /) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas() -> None:
    """Arrow imports it on its first array, to see whether that is a Series: a quarter of a second on every run.

    For a process that is Comporta's own. Arrow still loads pandas when asked for a DataFrame.
    """
    if "pandas" in sys.modules:
        return
    _load_numpy()
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.scalar(0)
    finally:
        sys.meta_path.remove(finder)


def _load_numpy() -> None:
    """Its OpenBLAS would start a thread for each core, and each spins for a tenth of a second."""
    if "numpy" in sys.modules or _BLAS_THREADS in os.environ:
        return
    os.environ[_BLAS_THREADS] = "1"
    try:
        import numpy  # noqa: F401
    finally:
        del os.environ[_BLAS_THREADS]
