"""Loads Arrow without what only the scripts' own processes need: pandas, and threads for linear algebra."""

import os
import sys

_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


class _NoPandas:
    def find_spec(self, name: str, _path: object, _target: object = None, /) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas() -> None:
    """Keeps Arrow from importing pandas on its first array, which makes a run that finds nothing new 13% dearer.

    Call it only in Comporta's own processes. Arrow still loads pandas when asked for a DataFrame.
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
    """Loads numpy without OpenBLAS's threads: one spins for 110 ms on each spare core, a tenth of a small run."""
    if "numpy" in sys.modules or _BLAS_THREADS in os.environ:
        return
    os.environ[_BLAS_THREADS] = "1"
    try:
        import numpy  # noqa: F401
    finally:
        del os.environ[_BLAS_THREADS]
