"""serve."""

import logging
import sys
from contextlib import closing
from typing import Annotated

import typer

from comporta.cli.call import Call
from comporta.cli.watching import watching
from comporta.model.i18n import _

PORT = 8470


def keep_a_log() -> None:
    """For a command that runs until it is stopped."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    if (log := logging.getLogger("comporta")).level == logging.NOTSET:
        log.setLevel(logging.INFO)


def serve(
    call: Call,
    host: Annotated[str, typer.Option(help=_("The address to listen on; 0.0.0.0 is all."))] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help=_("0 takes any that is free."))] = PORT,
    jobs: Annotated[
        int, typer.Option(min=0, max=16, metavar="N", help=_("How many the built-in agent runs at once; 0 is none."))
    ] = 4,
) -> None:
    from comporta.cli.access import welcome
    from comporta.library.opening import open_site
    from comporta.server import serving
    from comporta.tenant.estate import Serving
    from comporta.tenant.estates import Estates

    keep_a_log()
    folder = call.own_folder()

    def ready(url: str) -> None:
        line = _("Serving tenant {id} at {url}. Stop with Ctrl-C.", id=folder.tenant, url=url)
        call.answer({"url": url}, lambda: call.out.line(line))
        welcome(call, estate, url)
        sys.stdout.flush()

    with closing(open_site(folder)) as site, watching(call, bars=False) as watch:
        estates = Estates(site, folder.root, Serving(built_in_agent=jobs > 0))
        estate = estates.get(folder.tenant)
        serving.serve(estates, host, port, jobs, watch.cancellation, ready)
