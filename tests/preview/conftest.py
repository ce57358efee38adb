import pytest

from engine.runs import Runs


@pytest.fixture
def runs(settings):
    opened = Runs(settings)
    yield opened
    opened.close()
