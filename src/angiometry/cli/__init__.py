"""The command line: arguments in, a call, a message out.

Commands import what they need as they run, so that `--help` is instant.
"""

import os


def main() -> None:
    # Nothing here gains from BLAS threads, and idle ones spin on the cores that the network needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from angiometry.cli.app import app
    from angiometry.cli.messages import complain
    from angiometry.errors import AngiometryError, InputError

    try:
        app(prog_name="angiometry")
    except AngiometryError as error:
        complain(f"Error: {error}")
        raise SystemExit(2 if isinstance(error, InputError) else 1) from None
