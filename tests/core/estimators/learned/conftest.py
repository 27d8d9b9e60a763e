import pytest

from eyeline.core import Project, learn
from tests.subjects import write_owls


@pytest.fixture(scope="session")
def owls(backbone, tmp_path_factory):
    """What was learned from five drawn owls."""
    write_owls(folder := tmp_path_factory.mktemp("owls"), 5, labelled=5)
    with Project.open(folder) as project:
        return learn(project)
