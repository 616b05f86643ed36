"""The engines that are too heavy for `make test`. Each cluster has two worker processes."""

import itertools
import os

import pytest
from servers.kit import stores

from bergy.catalog import load_catalog

NUMBERS = itertools.count()
# The engines read these as they are imported. With the last, Ray takes the address of loopback.
os.environ.update(
    DO_NOT_TRACK="true", RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
)


@pytest.fixture(scope="session", autouse=True)
def sealed(tmp_path_factory):
    """No engine may find the machine's credentials, or ask an instance for some."""
    prefixes = ("AWS_", "AZURE_", "GOOGLE_", "BERGY_CATALOG", "PYICEBERG_")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(prefixes) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with stores.minio(tmp_path_factory.mktemp("minio")) as store:
        yield store


@pytest.fixture
def ns():
    """A name that no other test uses."""
    return f"n{next(NUMBERS)}"


@pytest.fixture(scope="session")
def ray_cluster():
    import ray

    ray.init(num_cpus=2, include_dashboard=False, object_store_memory=200 << 20)
    yield
    ray.shutdown()


@pytest.fixture(scope="session")
def dask_cluster():
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        yield


@pytest.fixture
def catalog(tmp_path):
    made = load_catalog(local=tmp_path)
    made.create_namespace("db")
    return made
