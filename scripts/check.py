"""Set up whatever is missing, then run every check. With arguments, run only pytest with them.

A first argument of --newest runs pytest on the newest Python and libraries, and --lowest on the lowest that
pyproject.toml allows.
"""

import subprocess
import sys

from environment import ROOT, prepare
from versions import prepare_end

CHECKS = ("ruff check .", "ruff format --check .", "mypy", "lint-imports", "pytest")

arguments = sys.argv[1:]
commands = [check.split() for check in CHECKS]
if arguments and arguments[0] in ("--newest", "--lowest"):
    run, commands = prepare_end(arguments[0].removeprefix("--")), [["pytest", *arguments[1:]]]
elif arguments:
    run, commands = prepare(), [["pytest", *arguments]]
else:
    run = prepare()
failed = [" ".join(command) for command in commands if subprocess.run(run + command, cwd=ROOT).returncode]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
