from pathlib import Path

SCRIPTS = Path(__file__).parents[2] / "scripts"
UNDO_THAT_WRITES_NOTHING = """
import sys, random_actions
from eyeline.core import History
History.undo = lambda self: self.redoable.append(edit := self.undoable.pop()) or edit
sys.exit(random_actions.main())
"""


def test_a_short_random_run_meets_no_fault(python):
    done = python(SCRIPTS / "random_actions.py", "--steps", 120)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "edit: " in done.stdout


def test_the_run_notices_an_undo_that_restores_nothing(python):
    done = python("-c", UNDO_THAT_WRITES_NOTHING, "--steps", 120, PYTHONPATH=str(SCRIPTS))
    assert done.returncode == 1 and "Undoing everything left other labels" in done.stdout
