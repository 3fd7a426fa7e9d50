"""Keeps Arrow from loading pandas, which only the scripts' own processes need."""

import sys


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
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.scalar(0)
    finally:
        sys.meta_path.remove(finder)
