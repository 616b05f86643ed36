"""Catalogs that need no server, and what happens without an optional library."""

import pytest

HADOOP = ("--type", "hadoop", "--warehouse", "lake")


@pytest.fixture
def versions(bergy, tmp_path):
    """The metadata folder of a Hadoop table of ten rows, at version 10."""
    keep_one = ["write.metadata.previous-versions-max=1"]
    keep_one += ["write.metadata.delete-after-commit.enabled=true"]
    flags = [text for setting in keep_one for text in ("--property", setting)]
    bergy(*HADOOP, "append", "db.t", "-", "--create", *flags, input=b"id\n0\n")
    for number in range(1, 10):
        bergy(*HADOOP, "append", "db.t", "-", input=b"id\n%d\n" % number)
    return tmp_path / "lake/db/t/metadata"


def count(bergy):
    return int(bergy(*HADOOP, "scan", "db.t", "--count").stdout)


def test_a_hint_may_be_stale_empty_or_missing(bergy, versions):
    hint = versions / "version-hint.text"
    assert hint.read_text() == "10"
    for text in ("3", "", "99"):
        hint.write_text(text)
        assert count(bergy) == 10
    hint.unlink()
    bergy(*HADOOP, "append", "db.t", "-", input=b"id\n10\n")
    assert (count(bergy), hint.read_text()) == (11, "11")


def test_no_cleanup_prunes_a_version(bergy, versions):
    bergy(*HADOOP, "expire-snapshots", "db.t", "--older-than", "0s", "--yes")
    bergy(*HADOOP, "clean-orphan-files", "db.t", "--older-than", "0s", "--yes")
    names = {path.name for path in versions.glob("v*.json")}
    assert names == {f"v{number}.metadata.json" for number in range(1, len(names) + 1)}
    assert len(names) == 11
    assert count(bergy) == 10


def test_a_dropped_hadoop_table_can_still_be_read(bergy, versions):
    bergy(*HADOOP, "drop", "table", "db.t", "--yes")
    assert "no table" in bergy(*HADOOP, "scan", "db.t", status=1).stderr
    assert int(bergy("scan", versions / "dropped.json", "--count").stdout) == 10
    assert "not empty" in bergy(*HADOOP, "drop", "namespace", "db", "--yes", status=1).stderr


@pytest.mark.parametrize("name", ['db."../x"', '"..".t', 'db."a/b"'])
def test_a_hadoop_name_stays_in_the_warehouse(bergy, tmp_path, name):
    failed = bergy(*HADOOP, "append", name, "-", "--create", input=b"id\n1\n", status=1)
    assert "has no slash" in failed.stderr
    assert list(tmp_path.rglob("*.parquet")) == []


@pytest.mark.parametrize(
    ("uri", "package"),
    [
        ("http://127.0.0.1:1", "libcurl4"),
        ("postgresql://127.0.0.1:1/d", "libpq5"),
        ("mysql://127.0.0.1:1/d", "libmariadb3"),
        ("mssql://127.0.0.1:1/d", "libodbc2"),
    ],
)
def test_a_missing_library_is_named_and_local_work_needs_none(bergy, tmp_path, uri, package):
    """An empty file of a library's name hides the real one."""
    for name in (
        "curl.so.4",
        "curl-gnutls.so.4",
        "crypto.so.3",
        "pq.so.5",
        "mariadb.so.3",
        "odbc.so.2",
    ):
        (tmp_path / f"lib{name}").touch()
    env = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert f"install the package {package}" in bergy("--uri", uri, "list", env=env, status=1).stderr
    bergy("append", "db.t", "-", "--create", input=b"id\n1\n", env=env)
    assert int(bergy("scan", "db.t", "--count", env=env).stdout) == 1


def test_hdfs_is_refused_by_name(bergy):
    assert "HDFS is not supported" in bergy("scan", "hdfs://node/db/t", status=1).stderr
