"""What every suite shares. Each folder of tests is one suite, and starts its own servers."""

import pytest


@pytest.fixture(scope="session")
def spark_session(tmp_path_factory):
    """The one JVM of the run. A suite adds its catalogs with `peers.spark.Spark`."""
    from peers.spark import start_session

    session = start_session(tmp_path_factory.mktemp("spark"))
    yield session
    session.stop()
