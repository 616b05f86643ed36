"""`append TABLE - --commit-every TIME`, on a pipe that stays open."""

import contextlib
import csv
import gzip
import json
import random
import signal
import subprocess
import threading
import time

import pytest

EVERY = ("append", "db.t", "-", "--commit-every")
QUOTED = 'id;note\r\n1;"two\r\nlines"\r\n2;é\r\n3;"a ""b"" c"\r\n4;last'


class Feed:
    def __init__(self, bergy, flags, every):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = bergy.start(*EVERY, every, "--json", *flags, bufsize=0, **pipes)
        # A test that waits for a commit which never comes then fails, and does not hang.
        self.watchdog = threading.Timer(60, self.process.kill)
        self.watchdog.start()

    def send(self, text):
        self.process.stdin.write(text.encode() if isinstance(text, str) else text)

    def commit(self, text):
        self.send(text)
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)

    def trickle(self, text):
        for line in text.splitlines(keepends=True):
            with contextlib.suppress(BrokenPipeError):
                self.send(line)
            time.sleep(0.03)

    def warning(self):
        return next(line for line in self.process.stderr if line.startswith(b"warning")).decode()

    def end(self, status=0):
        said = self.process.communicate()[1].decode()
        assert self.process.returncode == status, said
        return said


@pytest.fixture
def feed(bergy):
    feeds = []

    def start(*flags, every="10ms"):
        feeds.append(Feed(bergy, ("--create", *flags), every))
        return feeds[-1]

    yield start
    for each in feeds:
        each.watchdog.cancel()
        with each.process:
            each.process.kill()


def rows(bergy):
    return sorted(tuple(row.values()) for row in bergy.rows("db.t"))


@pytest.mark.parametrize(
    "parts",
    [
        ("id,v\n1,a\n2,", "b\n", "3,c"),
        ('{"id": 1, "v": "a"}\n{"id": 2, "v', '": "b"}\n', '{"id": 3, "v": "c"}'),
        ('{\n"id": 1, "v": "a"\n}\n{\n"id": 2,\n', '"v": "b"}\n', '{"id": 3, "v": "c"}'),
    ],
)
def test_whole_rows_are_committed_while_the_pipe_is_quiet(bergy, feed, parts):
    pipe = feed()
    assert pipe.commit(parts[0])["created"]
    assert rows(bergy) == [(1, "a")]
    assert pipe.commit(parts[1])["rows_inserted"] == 1
    pipe.send(parts[2])
    assert "the input has ended: committed 3 rows in 3 commits" in pipe.end()
    assert rows(bergy) == [(1, "a"), (2, "b"), (3, "c")]


def test_a_trickle_does_not_put_the_commit_off(feed):
    pipe, committed = feed(every="100ms"), []
    pipe.send("id\n")
    waiter = threading.Thread(target=lambda: committed.append(pipe.commit("1\n")))
    waiter.start()
    while waiter.is_alive():
        pipe.send("1\n")
        time.sleep(0.005)
    assert committed[0]["rows_inserted"] > 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_bytes_may_arrive_in_any_pieces(bergy, feed, encoding):
    data, chance = f"Title\r\n{QUOTED}".encode(encoding), random.Random(encoding)
    flags = ("--skip-rows", 1, "--encoding", "windows-1252")
    bergy("append", "db.t", "-", "--create", *flags, input=data)
    expected = rows(bergy)
    pipe = feed(*flags, every="0s")
    time.sleep(0.2)
    while data:
        size = chance.choice((1, 1, 2, 3))
        pipe.send(data[:size])
        data = data[size:]
        time.sleep(0.003)
    assert "committed 4 rows" in pipe.end()
    assert rows(bergy) == sorted(expected * 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_commits_what_is_whole(bergy, feed, number):
    pipe = feed("--memory", "1MB", every="1h")
    # More than the memory allows is committed at once, which shows that the command is running.
    pipe.commit("id,v\n" + "1,a\n" * 40000)
    pipe.send("2,b\n3,hal")
    pipe.process.send_signal(number)
    said = pipe.end()
    assert "stopped by a signal: committed 40,001 rows" in said
    assert "left out the last 5 bytes" in said
    assert bergy.rows("db.t", "--where", "id > 1") == [{"id": 2, "v": "b"}]


@pytest.mark.parametrize(
    ("first", "rest", "line"),
    [
        ("id,v\n1,a\n", '2,"b\nb"\nx,c\n4,d\n', 5),
        ("id,v\n1,a\n", '2,"b\nb"\n3,c,c\n4,d\n', 5),
        ("id,v\n1,a\n", b'2,"b\nb"\n3,\xff\n4,d\n', 5),
        ('{"id": 1, "v": "a"}\n', '{"id": 2, "v": "b\\nb"}\n{"id": \n{"id": 4}\n', 3),
    ],
)
def test_all_before_a_bad_row_is_committed_and_nothing_after(bergy, feed, first, rest, line):
    pipe = feed()
    pipe.commit(first)
    pipe.send(rest)
    said = pipe.end(status=1)
    assert f"standard input, line {line}:" in said
    assert f"committed 2 rows in 2 commits, up to and including line {line - 1}. Nothing" in said
    assert rows(bergy) == [(1, "a"), (2, "b\nb")]


def test_rejects_gather_from_all_commits(bergy, feed):
    pipe = feed("--rejects", "bad.csv", "--schema", "id int, v string")
    assert pipe.commit("id,v\n1,a\nx,b\n")["rows_rejected"] == 1
    pipe.commit("y,c\n2,d\n")
    pipe.send("z,e\n")
    pipe.end()
    with (bergy.folder / "bad.csv").open() as file:
        rejected = [(row["line"], row["row"]) for row in csv.DictReader(file)]
    assert rejected == [("3", "x,b"), ("4", "y,c"), ("6", "z,e")]
    assert rows(bergy) == [(1, "a"), (2, "d")]


def test_what_the_first_rows_show_holds_for_the_rest(bergy, feed):
    pipe = feed("--no-header", "--schema", "day date, n int, v string")
    pipe.commit("25/03/2025;1;a\n")
    pipe.commit("04/05/2025;2;b,c,d,e\n")
    pipe.send("06/05/2025;3\n")
    assert "line 3: the row has 2 cells" in pipe.end(status=1)
    assert rows(bergy) == [("2025-03-25", 1, "a"), ("2025-05-04", 2, "b,c,d,e")]


def test_it_goes_on_beside_other_changes(bergy, feed):
    pipe = feed("--evolve")
    pipe.commit('{"id": 1}\n')
    bergy("overwrite", "db.t", "-", input="id\n2\n")
    bergy("expire-snapshots", "db.t", "--older-than", "0s", "--yes")
    pipe.commit('{"id": 3, "new": "a"}\n')
    pipe.end()
    assert rows(bergy) == [(2, None), (3, "a")]


def test_the_flags_that_define_the_table_apply_once(bergy, feed):
    pipe = feed("--schema", "id long", "--evolve")
    pipe.commit('{"id": 1}\n')
    pipe.commit('{"id": 2, "n": "x"}\n')
    pipe.commit('{"id": 3}\n')
    pipe.end()
    assert rows(bergy) == [(1, None), (2, "x"), (3, None)]


@pytest.mark.parametrize("is_replaced", [False, True])
def test_it_writes_to_no_other_table_of_the_name(bergy, feed, is_replaced):
    pipe = feed()
    pipe.commit('{"id": 1}\n')
    bergy("drop", "table", "db.t", "--purge", "--yes")
    if is_replaced:
        bergy("append", "db.t", "-", "--create", input='{"id": 9}\n')
    pipe.send('{"id": 2}\n')
    said = pipe.end(status=1)
    assert ("another table took" if is_replaced else "was dropped") in said
    assert "up to and including line 1. Nothing after" in said
    assert rows(bergy) == [(9,)] if is_replaced else bergy.fails("scan", "db.t")


@pytest.mark.parametrize("flags", [(), ("--rejects", "bad.csv")])
def test_an_open_quote_is_told_and_is_no_success(bergy, feed, flags):
    pipe = feed(*flags)
    pipe.commit("id,v\n1,a\n")
    pipe.send('2,"oops\n' + "3,c\n" * 1000)
    assert "line 3 on is committed yet: a row has not ended: is a quote" in pipe.warning()
    pipe.process.terminate()
    assert "up to and including line 2. Nothing after" in pipe.end(status=1)
    assert rows(bergy) == [(1, "a")]


def test_a_wrong_encoding_ends_it_even_with_rejects(bergy):
    flags = ("--create", "--rejects", "bad.csv")
    said = bergy.fails(*EVERY, "1s", *flags, input=b"Title\nby Ann\nid,ann\xe9e\n1,2\n")
    assert "committed nothing" in said
    assert "not UTF-8" in bergy.fails(*EVERY, "1s", *flags, input=b"id,v\n1,a\n2,\xff\n3,c\n")
    assert rows(bergy) == [(1, "a")]


@pytest.mark.parametrize(
    ("start", "refusal"),
    [
        ("# Exported: 2025-02-27\n# Source: shop\nid,name,total\n", None),
        ("Report,,\n,,\nid,name,total\n", None),
        ("Report\n2024\nid,name,total\n", None),
        ("Account,Ann\nYear,2024\n\nid,name,total\n", "--skip-rows"),
        ("Account;Ann\nNumber;123\n\n", "--skip-rows"),
        ("sep=,\nid,name,total\n", None),
        ("id,name,total\n,,kg\n", "--skip-after-header"),
        ("Details,,Values\nid,name,total\n", "--skip-rows"),
    ],
)
def test_slow_lines_give_the_header_that_a_file_would(bergy, feed, start, refusal):
    pipe = feed(every="0s")
    time.sleep(0.2)
    pipe.trickle(start + "".join(f"{i},a,{i}.5\n" for i in range(7)))
    if refusal:
        said = pipe.end(status=1)
        assert refusal in said
        assert "committed nothing" in said
    else:
        pipe.end()
        assert bergy.rows("db.t", "--where", "id = 0") == [{"id": 0, "name": "a", "total": 0.5}]
        assert bergy.count("db.t") == 7


def test_an_unclear_header_is_told_and_a_signal_settles_it(bergy, feed):
    pipe = feed()
    pipe.send("name,city\nAnn,Oslo\nBo")
    assert "--header" in pipe.warning()
    pipe.process.terminate()
    assert "committed 1 row" in pipe.end()
    assert feed().commit("name,city\nCy,Rome\n")["rows_inserted"] == 1
    assert rows(bergy) == [("Ann", "Oslo"), ("Cy", "Rome")]


@pytest.mark.parametrize(
    ("data", "words"),
    [(gzip.compress(b"id\n1\n", mtime=0), "compressed"), (b'[\n{"id": 1},\n', "one JSON document")],
)
def test_input_that_has_no_portions_is_refused(bergy, data, words):
    said = bergy.fails(*EVERY, "1s", "--create", input=data)
    assert words in said
    assert "committed nothing" in said


def test_mistakes_show_before_any_input(bergy):
    assert "--create" in bergy.fails(*EVERY, "1s")
    assert "--once" in bergy.fails(*EVERY, "1s", "--once", "key", status=2)
    assert "give -" in bergy.fails("append", "db.t", "a.csv", "--commit-every", "1s", status=2)
    bergy(*EVERY, "1s", "--create", input="id,v\n")
    assert bergy.count("db.t") == 0
