"""Set up whatever is missing, then run every check. With arguments, run only pytest with them."""

import subprocess
import sys

from environment import ROOT, prepare

CHECKS = ("ruff check .", "ruff format --check .", "mypy", "lint-imports", "pytest")

run = prepare()
commands = [["pytest", *sys.argv[1:]]] if sys.argv[1:] else [check.split() for check in CHECKS]
failed = [" ".join(command) for command in commands if subprocess.run(run + command, cwd=ROOT).returncode]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
