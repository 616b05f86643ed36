"""The pytest plugin of the run of PyIceberg's tests. It gives them bergy, and notes the results."""

import importlib.util
import json
import os
import sys
from pathlib import Path

import pytest

from . import rule

RESULTS = {}


def pytest_load_initial_conftests():
    if os.environ.get("NAMES_ON_PYICEBERG"):
        return
    import bergy

    bergy.install_as_pyiceberg()
    for name in rule.HELPERS:
        path = Path(os.environ["NAMES_RELEASE"], *name.split(".")).with_suffix(".py")
        spec = importlib.util.spec_from_file_location(name, path)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


def example_table(name, metadata):
    @pytest.fixture(name=name)
    def table(request, tmp_path):
        from pyiceberg.table import StaticTable

        path = tmp_path / "uuid.metadata.json"
        path.write_text(json.dumps(request.getfixturevalue(metadata)))
        return StaticTable.from_metadata(str(path))

    return table


globals().update({name: example_table(name, used) for name, used in rule.EXAMPLE_TABLES.items()})


def pytest_collection_modifyitems(items):
    """Leaves out the cases that do not count, and the tests that the release itself skips."""
    items[:] = [
        item
        for item in items
        if not rule.OTHER_CASES.search(item.name.partition("[")[2])
        and item.nodeid.removeprefix("tests/").partition("[")[0] not in rule.UNFIT
        and not any(mark.name in ("skip", "xfail") for mark in item.iter_markers())
    ]


def pytest_runtest_logreport(report):
    name = report.nodeid.removeprefix("tests/")
    if not report.passed and not RESULTS.get(name):
        crash = getattr(report.longrepr, "reprcrash", None)
        RESULTS[name] = f"{crash.message} ({crash.path}:{crash.lineno})" if crash else "skipped"
    RESULTS.setdefault(name, None)


def pytest_sessionfinish():
    Path(os.environ["NAMES_RESULTS"]).write_text(json.dumps(RESULTS, indent=1))
