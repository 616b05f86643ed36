"""Fixtures for tests that run the command as a user would.

The command is `build/bergy`, or the one that BERGY_COMMAND names. `make test` names the build
with sanitizers, whose reports fail the test that caused them.
"""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_SECONDS = 120
SANITIZER_EXIT_STATUS = 99
CONFIGURATION_PREFIXES = (
    "BERGY_CATALOG",
    "BERGY_DEFAULT",
    "BERGY_HOME",
    "PYICEBERG_",
    "GOICEBERG_",
    "XDG_",
    "AWS_",
    "AZURE_",
    "GOOGLE_",
    "NO_COLOR",
)


class Command:
    """Runs `bergy` in a folder, where the embedded catalog is the only one it can find."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder

    def argv(self, *args):
        return [str(self.program), *map(str, args)]

    def environment(self, extra=None):
        options = f"exitcode={SANITIZER_EXIT_STATUS}"
        return {**os.environ, "ASAN_OPTIONS": options, "UBSAN_OPTIONS": options, **(extra or {})}

    def __call__(self, *args, status=0, input=b"", env=None):
        """Returns the finished process, its output as text, after checking its exit status.

        With `status=None`, any status that the command itself gives will do.
        """
        done = subprocess.run(
            self.argv(*args),
            cwd=self.folder,
            env=self.environment(env),
            input=input.encode() if isinstance(input, str) else input,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        done.stdout = done.stdout.decode(errors="surrogateescape")
        done.stderr = done.stderr.decode(errors="surrogateescape")
        allowed = range(5) if status is None else [status]
        assert done.returncode in allowed, f"{done.args} gave {done.returncode}:\n{done.stderr}"
        return done

    def start(self, *args, env=None, **popen_options):
        return subprocess.Popen(
            self.argv(*args), cwd=self.folder, env=self.environment(env), **popen_options
        )

    def fails(self, *args, status=1, **options):
        """Returns the error message."""
        return self(*args, status=status, **options).stderr

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def csv(self, *args, **options):
        return list(csv.DictReader(io.StringIO(self(*args, **options).stdout, newline="")))

    def rows(self, table, *args):
        """Scans, and returns each row as a dict."""
        lines = self("scan", table, "--json", *args).stdout.split("\n")
        return [json.loads(line) for line in lines if line]

    def count(self, table, *args):
        return int(self("scan", table, "--count", *args).stdout)

    def pyiceberg(self):
        """PyIceberg's view of the same catalog."""
        from pyiceberg.catalog.sql import SqlCatalog

        return SqlCatalog(
            "default",
            uri=f"sqlite:///{self.folder}/iceberg_catalog.db",
            warehouse=f"file://{self.folder}/warehouse",
        )


@pytest.fixture(scope="session", autouse=True)
def _no_configuration(tmp_path_factory):
    """Keeps every test, and all that it starts, away from the user's own catalogs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(CONFIGURATION_PREFIXES):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        # The corpus records locations on S3, for which there must be no credentials to find.
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_GCE_CHECK", "true")
        yield


@pytest.fixture(scope="session")
def root():
    """The top of the source tree."""
    return ROOT


@pytest.fixture(scope="session")
def bergy_in():
    """Makes a `Command` for any folder, as a fixture that outlives one test needs."""
    program = ROOT / os.environ.get("BERGY_COMMAND", "build/bergy")
    if not program.is_file():
        pytest.fail(f"{program} is not built: run `make`")
    return lambda folder: Command(program, Path(folder))


@pytest.fixture
def bergy(bergy_in, tmp_path):
    """The command, run in `tmp_path`, with an empty catalog."""
    return bergy_in(tmp_path)


@pytest.fixture(scope="session")
def corpus():
    """The folder of other implementations' tables and files."""
    folder = ROOT.parent / "shared" / "corpus"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the corpus is absent: {folder}")
    return folder
