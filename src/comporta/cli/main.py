"""The entry points. The language is chosen before the commands, whose help is translated, are imported."""

import atexit
import gc
import io
import logging
import os
import sys

from comporta.model.i18n import choose_language


def comporta() -> None:
    _main("comporta", None)


def lumo() -> None:
    _main("lumo", "pt_BR")


def _main(name: str, language: str | None) -> None:
    # A run's imports make some 200,000 objects that all stay. Collecting them as they come makes a run that finds
    # nothing new 11% dearer, and collecting them at its exit 18%.
    gc.set_threshold(250_000)
    # From the first collection on they come sooner, or a server would hold the garbage of hundreds of runs.
    gc.callbacks.append(lambda _phase, _facts: gc.set_threshold(10_000))
    atexit.register(gc.freeze)
    choose_language(language)
    if os.environ.get("COMPORTA_DEBUG"):
        logging.basicConfig()
        logging.getLogger("comporta").setLevel(logging.DEBUG)
    for stream in (sys.stdout, sys.stderr):
        # On Windows a pipe has the ANSI code page, which cannot hold every row's text.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    from comporta.cli.app import build_app

    build_app(sys.argv[1:])(prog_name=name)
