"""The program `bergy-sql`, which runs a query for `bergy sql`.

The command reads the arguments and writes the rows, as it does for a scan. cli/actions/query.h
says what passes between the two.
"""

import os
import shutil
import socket
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from bergy import _core, resources
from bergy._optional import need
from bergy._sql.tokens import folded, literal, quoted
from bergy.catalog import Catalog
from bergy.exceptions import UnsupportedError, ValidationError

_PROTOCOL = "1"
_CHANNEL = "--channel="
# DuckDB's types that Iceberg lacks, or that change on their way to Arrow. They are sent as text.
_AS_TEXT = ("time with time zone", *"interval uhugeint time_ns bit bignum varint union".split())

Request = list[tuple[str, str]]


def _read_request(channel: socket.socket) -> Request:
    received = bytearray()
    while not (received.endswith(b"\0\0") and received.count(0) % 2 == 1):
        if not (more := channel.recv(1 << 16)):
            raise ConnectionError
        received += more
    words = [word.decode(errors="surrogateescape") for word in received.split(b"\0")[:-2]]
    return list(zip(words[::2], words[1::2], strict=True))


def _connect(threads: int, memory: int, spill: str) -> Any:
    limits = {"threads": threads, "memory_limit": memory and f"{memory}B", "temp_directory": spill}
    connection = need("duckdb").connect(config={key: got for key, got in limits.items() if got})
    connection.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
    return connection


def _is_misfit(kind: Any) -> bool:
    inner = kind.children if kind.id in ("list", "array", "struct", "map") else ()
    # DuckDB 1 gives Arrow no variant, and no names for the fields of a row such as `(1, 2)`.
    if need("duckdb").__version__.startswith("1.") and (
        kind.id == "variant" or any(not name for name, _ in inner)
    ):
        return True
    # An array's size is among its children.
    return kind.id in _AS_TEXT or any(_is_misfit(it) for _, it in inner if hasattr(it, "id"))


def _infinity_tests(value: str, kind: Any) -> list[str]:
    """Conditions, of which one holds if the value has an infinite date or timestamp in it."""
    if kind.id == "date" or kind.id.startswith("timestamp"):
        return [f"isinf({value})"]
    if kind.id == "struct":
        fields = (
            (f"struct_extract_at({value}, {n})", it) for n, (_, it) in enumerate(kind.children, 1)
        )
        return [test for field in fields for test in _infinity_tests(*field)]
    if kind.id == "map":
        lists = [f"map_keys({value})", f"map_values({value})"]
    elif kind.id in ("list", "array"):
        lists = [value]
    else:
        return []
    return [
        f"list_contains(list_transform({items}, lambda item: {test}), true)"
        for items, (_, inner) in zip(lists, kind.children, strict=False)
        for test in _infinity_tests("item", inner)
    ]


def _fitting(value: str, kind: Any, name: str) -> str:
    if _is_misfit(kind):
        return f"{value}::VARCHAR"
    # In Arrow an infinity is the largest number, which would be written as a date like any other.
    if tests := _infinity_tests(value, kind):
        refusal = f"column '{name}' has an infinite date or timestamp: cast it to VARCHAR"
        # The CASE gives an index and not the value, since DuckDB 1 has no CASE for arrays.
        return (
            f"[{value}][CASE WHEN {' OR '.join(tests)} THEN error({literal(refusal)}) ELSE 1 END]"
        )
    return value


def _writable(relation: Any) -> Any:
    """With no name twice, as in `a, a_1`, and only types that a file can hold."""
    taken, columns = set(), []
    for position, (given, kind) in enumerate(zip(relation.columns, relation.types, strict=True), 1):
        name, repeat = given, 0
        while folded(name) in taken:
            name = f"{given}_{(repeat := repeat + 1)}"
        taken.add(folded(name))
        columns.append(f"{_fitting(f'#{position}', kind, name)} AS {quoted(name)}")
    return relation.project(", ".join(columns))


def _answer(request: Request, spill: str) -> Iterator[bytes]:
    """The rows as Parquet files, of which there is at least one."""
    from bergy._sql.run import Binder

    given = dict(request)
    if given.get("protocol") != _PROTOCOL:
        raise UnsupportedError("bergy and bergy-sql are of different releases: upgrade the older")
    if any("\udc80" <= character <= "\udcff" for character in given["query"]):
        raise ValidationError("the query is not UTF-8: save it in that encoding")
    settings = {key[4:]: value for key, value in request if key.startswith("set.")}
    catalog = Catalog(given["catalog"], **settings)
    connection = _connect(int(given["threads"]), int(given["memory"]), spill)
    binder = Binder(catalog, connection, [value for key, value in request if key == "dialect"])
    namespace = catalog.identifier_to_tuple(given.get("namespace", ()))
    relation = binder.relation(given["query"], namespace, None)
    for table in binder.tables if "output" in given else ():
        _core.table_check_output(table.metadata._handle, given["output"], table.io._handle)
    if binder.is_explained:
        # A row for each line, since a cell's line breaks are shown as escapes.
        relation = relation.project("unnest(split(rtrim(#2, chr(10)), chr(10))) AS plan")
    relation = relation.project("true AS counted") if "count" in given else _writable(relation)
    # DuckDB 1 describes a geometry only in a transaction, and its own ends before the last rows.
    connection.begin()
    stream = relation.__arrow_c_stream__()
    yield _core.parquet_bytes((_core.stream_schema(stream), []))
    while (array := _core.stream_next(stream)) is not None:
        yield _core.parquet_bytes((_core.stream_schema(stream), [array]))


def _end_with_the_command(channel: socket.socket, spill: str) -> None:
    """A thread of its own waits for that, since nothing interrupts DuckDB's stream."""
    with suppress(OSError):
        channel.recv(1)
    shutil.rmtree(spill, ignore_errors=True)
    os._exit(0)


def _reply(channel: socket.socket) -> None:
    def send(letter: bytes, body: bytes) -> None:
        channel.sendall(letter + len(body).to_bytes(8, "little") + body)

    request, spill = _read_request(channel), tempfile.mkdtemp(prefix="bergy-")
    # The process lasts as long as this thread.
    threading.Thread(target=_end_with_the_command, args=(channel, spill)).start()
    try:
        with resources(threads=int(dict(request).get("threads", 0))):
            for part in _answer(request, spill):
                send(b"R", part)
    except Exception as error:
        message = str(error).removeprefix("the Arrow stream failed: ")
        send(b"E", message.encode(errors="replace"))
    else:
        send(b"Z", b"")


def _run_command(arguments: list[str]) -> NoReturn:
    beside = Path(sys.argv[0]).with_name("bergy")
    for program in (str(beside), "bergy"):
        with suppress(OSError):
            os.execvp(program, [program, "sql", *arguments])
    sys.exit("bergy-sql: the command bergy is not installed: install bergy's wheel again")


def main() -> None:
    """Answers the command. Run by hand, it is the same as `bergy sql`."""
    arguments = sys.argv[1:]
    if len(arguments) != 1 or not arguments[0].startswith(_CHANNEL):
        _run_command(arguments)
    # The command has given the catalog's warnings.
    warnings.simplefilter("ignore")
    with suppress(ConnectionError):
        _reply(socket.socket(fileno=int(arguments[0].removeprefix(_CHANNEL))))
