import pytest

from tests.support.site import Api, Site


@pytest.fixture
def api():
    with Api() as server:
        yield server


@pytest.fixture
def site(project, api):
    return Site(project, api)
