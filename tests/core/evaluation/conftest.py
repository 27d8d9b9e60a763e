import pytest

from eyeline.core.store.project import Project


@pytest.fixture
def labelled(demo):
    """The demo: 31 faces on 26 done images, and 4 images left to label."""
    with Project.open(demo) as project:
        yield project
