"""Work for the cluster's nodes, which import it by name."""

import os
import time

from comporta.model.errors import CancelledError, TransientError


def timed(item, post):
    began = time.monotonic()
    post.progress(item)
    time.sleep(0.2)
    return item, began, time.monotonic()


def told(item, post):
    """Each leaves a line in its file, and then does as it is told."""
    order, file, other = item
    with file.open("a") as lines:
        lines.write("began\n")
    match order:
        case "fail":
            while not other.exists():
                post.cancellation.sleep(0.02)
            raise TransientError(CancelledError().cause, "advice", 4)
        case "wait":
            try:
                post.cancellation.sleep(600)
            finally:
                file.write_text("stopped\n")
        case "die":
            os._exit(1)
