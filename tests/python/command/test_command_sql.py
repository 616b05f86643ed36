"""`bergy sql`, with a `bergy-sql` as pip would install it."""

import csv
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bergy.catalog import load_catalog

SCHEMA = (
    "id long, i int, ok boolean, f float, x double, m decimal(9,2), wide decimal(38,3), s string, "
    "bytes binary, u uuid, d date, t time, at timestamp, utc timestamptz, ns timestamp_ns, "
    "g geometry, l list<string>, r struct<a int, b double>, k map<string, int>"
)
ROW = (
    '{"id":1,"i":-2,"ok":true,"f":0.1,"x":1e300,"m":1.5,"wide":-0.001,"s":"=a,\\"b\\"\\n\\u001bé",'
    '"bytes":"00ff","u":"00112233-4455-6677-8899-aabbccddeeff","d":"2026-01-31","t":"01:02:03.5",'
    '"at":"2026-01-31T01:02:03","utc":"2026-01-31T01:02:03+01:00","g":"POINT (1 2)",'
    '"ns":"2026-01-31T01:02:03.000000001","l":["a",null],"r":{"a":1,"b":2.5},"k":{"a":1}}\n'
)
SLOW = "SELECT sum(hash(range)) FROM range(2e10::BIGINT)"


def install(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "bergy-sql").write_text(text)
    (folder / "bergy-sql").chmod(0o755)
    return {"PATH": f"{folder}:{os.defpath}"}


@pytest.fixture
def env(root, tmp_path):
    script = f"#!{sys.executable}\nfrom bergy._sql_command import main\nmain()\n"
    package = {"PYTHONPATH": str(root / "build/python"), "TZ": "Asia/Kolkata"}
    return install(tmp_path / "bin", script) | package


@pytest.fixture
def typed(bergy):
    bergy("create", "table", "db.t", "--schema", SCHEMA, "--format-version", 3)
    bergy("append", "db.t", "-", "--input-format", "jsonl", input=ROW + '{"id":2}\n')


@pytest.mark.parametrize(
    "flags",
    [
        ("--json",),
        ("--format", "table", "--null", "?"),
        ("--delimiter", ";", "--escape-formulas"),
        ("--format", "geojson"),
        ("--count",),
    ],
    ids=" ".join,
)
def test_the_text_is_that_of_scan(bergy, env, typed, flags):
    assert bergy("sql", "FROM db.t", *flags, env=env).stdout == bergy("scan", "db.t", *flags).stdout


def test_what_only_a_query_gives(bergy, env, typed):
    query = "\ufeffSELECT a.id, b.id, INTERVAL 2 DAY AS i, sum(a.id) FROM t a, t b\r\n"
    query += "WHERE a.id > b.id GROUP BY ALL;\r\n-- The end"
    found = bergy("sql", "-", "--namespace", "db", input=query, env=env).stdout
    assert found == "id,id_1,i,sum(a.id)\n2,1,2 days,2\n"
    assert bergy("sql", "SELECT id FROM db.t LIMIT 0", env=env).stdout == "id\n"


def test_types_that_no_file_holds(bergy, env):
    query = "SELECT '01:02:03.123456789'::TIME_NS AS t, (1, 'a') AS r, 7::VARIANT AS v"
    (row,) = csv.DictReader(bergy("sql", query, env=env).stdout.splitlines())
    assert (row["t"], row["v"]) == ("01:02:03.123456789", "7") and "a" in row["r"]


@pytest.mark.parametrize(
    "value",
    [
        "'{}'::DATE",
        "'{}'::TIMESTAMP_NS",
        "'{}'::TIMESTAMPTZ",
        "[[NULL, '{}'::DATE]]::DATE[2][]",
        "['{}']::DATE[1]",
        "struct_pack(a := 1, b := MAP([1], ['{}'::TIMESTAMP]))",
    ],
)
def test_an_infinity_is_not_written_as_a_date(bergy, env, value):
    message = bergy.fails("sql", f'SELECT {value.format("-infinity")} AS "it\'s"', env=env)
    assert "'it's' has an infinite date or timestamp: cast it to VARCHAR" in message
    assert "2026-01-3" in bergy("sql", f"SELECT {value.format('2026-01-31')}", env=env).stdout


@pytest.mark.parametrize("comment", ["-- Totals", "--totals", "-- a=b", "--=====", "-----", "--"])
def test_a_query_may_start_with_a_comment(bergy, env, comment):
    query, flag = f"{comment}\r\nSELECT 1 AS a", "--set=note=two\nlines"
    assert bergy("sql", query, flag, env=env).stdout == "a\n1\n"


def test_a_query_in_another_encoding(bergy, env):
    assert "not UTF-8" in bergy.fails("sql", os.fsdecode("SELECT 'é'".encode("latin-1")), env=env)


def test_a_plan_is_shown_line_by_line(bergy, env):
    shown = bergy("sql", "EXPLAIN FROM range(3)", "--format", "table", env=env).stdout
    assert "range" in shown.lower() and "\\n" not in shown and len(shown.splitlines()) > 4


def test_many_rows_keep_their_order(bergy, env, tmp_path):
    bergy(
        "sql", "SELECT range AS n FROM range(1100000) ORDER BY n DESC", "-o", "n.parquet", env=env
    )
    found = pq.read_table(tmp_path / "n.parquet")["n"]
    assert found.equals(pa.chunked_array([pa.array(range(1_099_999, -1, -1))]))


def test_a_failure_leaves_the_file_and_the_table(bergy, env, typed, tmp_path):
    (tmp_path / "old.csv").write_text("old")
    late = "SELECT CASE WHEN range < 3000000 THEN 1 ELSE error('late') END FROM range(4000000)"
    message = bergy.fails("sql", late, "-o", "old.csv", env=env)
    assert "late" in message and "Arrow" not in message
    assert (tmp_path / "old.csv").read_text() == "old"
    assert "queries only" in bergy.fails("sql", "DELETE FROM db.t", env=env)
    assert bergy.count("db.t") == 2


def test_an_imported_file_is_not_replaced(bergy, env, tmp_path):
    pq.write_table(pa.table({"id": [1]}), tmp_path / "mine.parquet")
    catalog = load_catalog(local=tmp_path)
    catalog.create_namespace("db")
    catalog.create_table("db.t", "id long").add_files([str(tmp_path / "mine.parquet")])
    bergy.fails("sql", "SELECT id + 1 AS id FROM db.t", "-o", "mine.parquet", env=env)
    assert bergy.rows("db.t") == [{"id": 1}]


def test_views_of_another_dialect_must_be_allowed(bergy, env):
    bergy("create", "namespace", "db")
    bergy("view", "create", "db.v", "--sql", "SELECT 1", "--schema", "n int")
    assert "written for spark" in bergy.fails("sql", "FROM db.v", env=env)
    assert bergy("sql", "FROM db.v", "--dialect", "spark", env=env).stdout == "n\n1\n"


def test_without_the_program_it_says_how_to_get_it(bergy, tmp_path):
    assert "pip install" in bergy.fails("sql", "SELECT 1", env={"PATH": str(tmp_path)})
    dying = install(tmp_path / "bin", "#!/bin/sh\nexit 0\n")
    assert "ended before" in bergy.fails("sql", "SELECT 1", env=dying)


def test_secrets_are_in_no_argument_or_variable(bergy, tmp_path):
    (tmp_path / ".bergy.yaml").write_text(
        "catalog: {default: {uri: 'sqlite:///c.db', warehouse: w, s3.secret-access-key: hush}}"
    )
    spy = install(tmp_path / "bin", '#!/bin/sh\n{ echo "$@"; env; } >seen\n')
    bergy.fails("sql", "SELECT 1", "--set", "s3.session-token=hush", env=spy)
    seen = (tmp_path / "seen").read_text()
    assert "--channel" in seen and "hush" not in seen


def test_run_by_hand_it_is_the_command(bergy, env, tmp_path):
    (tmp_path / "bin/bergy").symlink_to(bergy.program)
    argv = [tmp_path / "bin/bergy-sql", "SELECT 7 AS n", "--json"]
    done = subprocess.run(argv, cwd=tmp_path, env=env | {"PATH": ""}, capture_output=True)
    assert (done.stdout, done.returncode) == (b'{"n":7}\n', 0), done.stderr


def test_a_reader_may_leave_early(bergy, env):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with bergy.start("sql", "FROM range(1e15::BIGINT)", env=env, **pipes) as process:
        assert process.stdout.readline() == b"range\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 0)


def test_a_signal_ends_both_programs(bergy, env, tmp_path):
    (tmp_path / "temp").mkdir()
    env |= {"TMPDIR": str(tmp_path / "temp")}
    with bergy.start("sql", SLOW, env=env, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not os.listdir(tmp_path / "temp"):
            time.sleep(0.02)
        time.sleep(0.7)
        child = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().strip()
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM
        assert b"Traceback" not in process.stderr.read()
    assert child and not Path(f"/proc/{child}").exists()
    assert os.listdir(tmp_path / "temp") == []
