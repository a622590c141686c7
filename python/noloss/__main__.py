"""The `noloss` command, as the wheel installs it."""

import os
import shutil
import signal
import sys

from noloss._native import run_command


def main() -> None:
    # Python's own handler would only set a flag, which nothing reads while the command runs.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # `install` writes this path into engines' settings, so it must be a program.
    beside_python = shutil.which("noloss", path=os.path.dirname(sys.executable))
    program = shutil.which(sys.argv[0]) or beside_python or sys.argv[0]
    sys.exit(run_command(["noloss", *sys.argv[1:]], os.path.abspath(program)))


if __name__ == "__main__":
    main()
