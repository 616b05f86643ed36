"""Servers start when a test first needs them, and stop when the suite ends."""

import itertools
import os
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import pytest

from bergy.catalog import load_catalog
from servers.kit import stores
from servers.kit.sites import SITES

STORES = {"s3": stores.minio, "azure": stores.azurite, "gcs": stores.fake_gcs}
NUMBERS = itertools.count()


@pytest.fixture(scope="package", autouse=True)
def sealed(tmp_path_factory):
    """No client may find the machine's credentials, or ask an instance for some."""
    prefixes = ("AWS_", "AZURE_", "GOOGLE_", "GCE_", "BERGY_CATALOG", "PYICEBERG_")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(prefixes) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_GCE_CHECK", "true")
        yield


@pytest.fixture(scope="package")
def start(sealed, tmp_path_factory):
    with ExitStack() as stack:
        yield cache(
            lambda server: stack.enter_context(server(tmp_path_factory.mktemp(server.__name__)))
        )


@pytest.fixture
def ns():
    """A name that no other test uses."""
    return f"n{next(NUMBERS)}"


@pytest.fixture
def connect(start, tmp_path, ns):
    """Gives a site's catalog, with the namespace `ns`, and how to connect to it again."""

    def to_site(name):
        site = SITES[name]
        port = site.server and start(site.server)
        shared = {"warehouse": f"file://{tmp_path}/warehouse"}
        if name == "sqlite":
            shared["uri"] = f"sqlite:///{tmp_path}/catalog.db"

        def settings(through=port):
            return {**shared, **site.settings(through)}

        def again(through=port, **extra):
            return load_catalog(ns, **{**settings(through), **extra})

        catalog = again()
        catalog.create_namespace(ns)
        return SimpleNamespace(
            name=name, site=site, port=port, settings=settings, catalog=catalog, again=again
        )

    return to_site


@pytest.fixture(params=STORES)
def store(request, start):
    return start(STORES[request.param])


@pytest.fixture
def s3(start):
    return start(stores.minio)
