import pytest
from serving import local_catalog, serving


@pytest.fixture
def server(bergy):
    """An open server in the test's folder, with the namespace `db`."""
    with serving(bergy) as caller:
        assert caller.create_namespace("db").status == 200
        yield caller


@pytest.fixture
def catalog(tmp_path):
    """The same catalog, reached without the server."""
    return local_catalog(tmp_path)
