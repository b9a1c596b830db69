"""What each stand-in runs: its first argument is the name that it was called by."""

import sys
from functools import partial

from swkit.cli.app import run_app
from swsim.cli.toolchain.stand_ins import act_as

if __name__ == "__main__":
    run_app(partial(act_as, sys.argv[1], sys.argv[2:]))
