import numpy as np
import pytest

from benchmarks.clips import encode
from eyeline import core


@pytest.fixture
def filmed(tmp_path):
    """A project of one clip with 90 frames, 30 a second."""
    with core.Project.open(encode(tmp_path / "a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 90)) as project:
        yield project


@pytest.fixture
def tracks_of(filmed):
    return lambda layer=None: core.read_tracks(
        filmed, layer or filmed.layer(), core.Clip.of(filmed, filmed.images()[0])
    )
