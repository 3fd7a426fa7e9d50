"""As a program: a command that exits with 77 after some writes to tables or resources. Their count comes first."""

import os
import sys


def _fatal(write, left):
    def counted(*arguments, **named):
        result = write(*arguments, **named)
        left[0] -= 1
        return result if left[0] else os._exit(77)

    return counted


if __name__ == "__main__":
    from comporta.catalog.resources.bodies import Resources
    from comporta.cli.main import comporta
    from comporta.warehouse import commit

    writes = [int(sys.argv.pop(1))]
    commit._write, Resources.write = _fatal(commit._write, writes), _fatal(Resources.write, writes)
    comporta()
