import os
from pathlib import Path

import pytest

from eyeline.core.estimators import registry


@pytest.fixture
def middle(monkeypatch, tmp_path):
    """Installs the plug-in `middle`. Call the result for the process id behind each estimate so far."""
    folder, log = str(Path(__file__).parent / "plug_in"), tmp_path / "middle.log"
    log.touch()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", folder, prepend=os.pathsep)
    monkeypatch.setenv("MIDDLE_LOG", str(log))
    registry.estimator_entries.cache_clear()
    yield lambda: [int(line) for line in log.read_text().split()]
    registry.estimator_entries.cache_clear()
