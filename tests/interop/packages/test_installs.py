"""Each way to install the Python package gives the module and the command, outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from peers import CACHE

ROOT = Path(__file__).resolve().parents[3]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
# Unoptimised, since it builds three times as fast.
PIP_FLAGS = [
    "-q",
    "--no-index",
    f"--find-links={CACHE / 'wheels'}",
    "--no-cache-dir",
    "-Ccmake.build-type=None",
]


def run(*args, cwd=None):
    done = subprocess.run(
        list(map(str, args)), cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the tracked files as they are now."""
    folder = tmp_path / "source"
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    run("git", "init", "-q", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "test", cwd=folder)
    return folder


@pytest.mark.parametrize("way", ["folder", "wheel", "git"])
def test_install(tmp_path, source, way):
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    target = {"folder": source, "wheel": source, "git": f"git+file://{source}"}[way]
    if way == "wheel":
        run(python, "-m", "pip", "wheel", *PIP_FLAGS, "-w", tmp_path, source)
        [target] = tmp_path.glob("bergy-*-cp311-abi3-*.whl")
    run(python, "-m", "pip", "install", *PIP_FLAGS, target)
    shutil.rmtree(source)
    (tmp_path / "in.csv").write_text("id\n1\n2\n")
    run(
        tmp_path / "venv/bin/bergy",
        "--local",
        ".",
        "append",
        "db.t",
        "in.csv",
        "--create",
        cwd=tmp_path,
    )
    code = (
        "from bergy.catalog import load_catalog\n"
        "print(load_catalog(local='.').load_table('db.t').scan().count())"
    )
    assert run(python, "-c", code, cwd=tmp_path) == "2\n"
    assert list((tmp_path / "venv").rglob("bergy/py.typed"))
