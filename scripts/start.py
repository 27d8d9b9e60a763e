"""Set up whatever is missing, then run `eyeline` with these arguments."""

import signal
import subprocess
import sys

from environment import prepare

command = [*prepare(), "--no-dev", "eyeline", *sys.argv[1:]]
signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for Eyeline to answer
sys.exit(subprocess.run(command).returncode)
