"""The `fluxline` command, which `python -m fluxline` also runs."""

import signal
import sys
from typing import NoReturn

from . import _native


def main() -> NoReturn:
    # Python's own handler would only note a Ctrl-C, for after the command.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(sys.argv[1:]))


if __name__ == "__main__":
    main()
