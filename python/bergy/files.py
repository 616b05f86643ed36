"""Files of rows outside any table. docs/loading.md describes the formats and the options."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from bergy import _arrow, _core
from bergy._rows import RowSource
from bergy.io import FileIO
from bergy.schema import schema_json
from bergy.typedef import Location, as_tuple

__all__ = ["FileRows", "ReadPlan", "read_files", "write_file"]

_log = logging.getLogger("bergy")


def _tell(notice: str, rejected: int) -> None:
    """The native module calls this when the rows of files end."""
    if notice:
        _log.warning("bergy: %s", "".join(c if c.isprintable() else ascii(c)[1:-1] for c in notice))
    if rejected:
        _log.warning("bergy: rejected %d of the rows", rejected)


class ReadPlan(NamedTuple):
    """How files are read. `settings` go by the command's flags, and a name may come twice."""

    notice: str
    settings: list[tuple[str, str]]
    file_count: int
    row_count: int
    rejected_count: int


class FileRows(RowSource):
    """The rows of files. Without a schema of their own, a table's write reads them by its."""

    def __init__(self, paths: list[str], io: FileIO | None, options: dict[str, Any]) -> None:
        self._paths = paths
        self._io = io._handle if io else None
        self._options = options

    def _stream(self) -> object:
        return _core.files_read(self._paths, self._io, self._options)

    def _can_read_again(self) -> bool:
        """A pipe gives its bytes once, and one for the rejects would get them twice."""
        paths = [*self._paths, os.fspath(self._options.get("rejects") or "")]
        return not any(
            path == "-"
            or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))
            for path in paths
        )

    def _stream_for(self, table: "_core.Handle", **defaults: Any) -> object:
        """The rows, read by the table's schema unless they have one of their own.

        Text has no types, so only the table's string column keeps `1.10` from becoming `1.1`.
        """
        if (rejects := self._options.get("rejects")) is not None:
            _core.table_check_output(table, rejects, self._io)
        options = {"schema": _core.table_schema_json(table), **defaults, **self._options}
        return _core.files_read(self._paths, self._io, options)

    def plan(self) -> ReadPlan:
        """Reads every row, writes nothing, and says how they were read."""
        options = dict(self._options)
        if options.get("rejects") is not None:
            options["rejects"] = os.devnull
        return ReadPlan(*_core.files_plan(self._paths, self._io, options))


def _native_options(options: dict[str, Any]) -> dict[str, Any]:
    # To pandas, None means that there is no header, and 0 that the first line is one.
    if not isinstance(options.get("header", True), bool):
        raise TypeError("header must be True or False; for a later line, pass skip_rows")
    options = {name: value for name, value in options.items() if value is not None}
    if options.get("header") is False:
        options["no_header"] = True
    if options.pop("missing_as_null", False):
        options["mark_missing"] = False
    if "skip_rows" in options:
        options["no_title"] = True
    if "null_text" in options:
        options["null_text"] = as_tuple(options["null_text"])
    if "sheet" in options:
        options["sheet"] = str(options["sheet"])
    if "rejects" in options:
        options["rejects"] = os.fspath(options["rejects"])
    if "columns" in options and not isinstance(options["columns"], Mapping):
        options["columns"] = dict.fromkeys(as_tuple(options["columns"]), "")
    return options


def read_files(
    locations: Location | Iterable[Location],
    *,
    schema: Any = None,
    io: FileIO | None = None,
    **options: Any,
) -> FileRows:
    """Files, folders, archives or patterns as one stream, which a table takes without pyarrow.

    The options are `format`, `encoding`, `delimiter`, `quote`, `escape`,
    `escape_unquoted`, `header`, `no_header`, `skip_rows`, `skip_after_header`, `null_text` (one or
    several), `date_order`, `decimal_mark`, `drop_leading_zeros`, `truncate_timestamps`, `sheet`,
    `records`, `columns` (names, or a dict from old to new ones), `no_folder_columns`, `geometry`,
    `crs`, `rejects`, `widen_schema` and `missing_as_null`, with which an upsert or a merge erases
    the values that the files lack. What is inferred and not plain is logged as a warning.
    """
    paths = [os.fspath(location) for location in as_tuple(locations)]
    if schema is not None:
        options["schema"] = schema_json(schema)
    return FileRows(paths, io, _native_options(options))


def write_file(rows: Any, location: Location, *, io: FileIO | None = None, **options: Any) -> int:
    """Writes one file, in the format of its extension, and returns the number of rows.

    The options are `format`, `delimiter`, `null_text`, `no_header` and `escape_formulas`.
    It refuses to replace a file that was written for a table. Given a scan, it also refuses one
    that a table has imported.
    """
    location, storage = os.fspath(location), io._handle if io else None
    if isinstance(rows, RowSource) and (table := rows._origin()) is not None:
        _core.table_check_output(table, location, storage)
    return _core.files_write(_arrow.rows(rows), location, storage, options)
