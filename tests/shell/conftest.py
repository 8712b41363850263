import pytest

from tests.support.recorder import Recorder


@pytest.fixture
def recorder():
    with Recorder() as running:
        yield running
