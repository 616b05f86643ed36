"""PyIceberg's own tests of what users call, run on bergy. rule.py says which tests those are.

To check the runner itself, set NAMES_ON_PYICEBERG=1: PyIceberg must pass every test that counts.
"""

import os
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from .run import run

HERE = Path(__file__).parent
MANUAL = (HERE.parents[2] / "docs/python.md").read_text()
DIFFERENCES = tomllib.loads((HERE / "differences.toml").read_text())
COUNTED = 1908


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("names"))


def short(name):
    return name.partition("[")[0].rpartition("/")[2]


def test_93_percent_behave_alike(results):
    alike = sum(failure is None for failure in results.values())
    assert len(results) == COUNTED
    assert alike / COUNTED >= 0.93
    assert os.environ.get("NAMES_ON_PYICEBERG") or f"{alike:,} of the {COUNTED:,}" in MANUAL


def test_each_difference_is_listed(results):
    listed = {name: cases for tests in DIFFERENCES.values() for name, cases in tests.items()}
    if os.environ.get("NAMES_ON_PYICEBERG"):
        listed = {}
    failures = {name: failure for name, failure in results.items() if failure}
    assert {name: text for name, text in failures.items() if short(name) not in listed} == {}
    assert Counter(map(short, failures)) == Counter(listed)


@pytest.mark.parametrize("row", sorted(DIFFERENCES.keys() - {"internals"}))
def test_each_difference_is_in_the_manual(row):
    assert f"\n| {row}" in MANUAL
