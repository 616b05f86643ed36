"""Fixtures for tests of the Python package, which `make` leaves in build/python."""

import os

import pytest

from bergy.catalog import load_catalog


@pytest.fixture
def catalog(tmp_path):
    """The embedded catalog in `tmp_path`, which the command's fixture sees too."""
    made = load_catalog(local=tmp_path)
    made.create_namespace("db")
    return made


@pytest.fixture(autouse=True)
def _children_find_the_package(root, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.fspath(root / "build/python"))
    monkeypatch.setenv("KEDRO_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("DO_NOT_TRACK", "true")
