"""Files of rows outside any table. docs/files.md describes the formats and the options."""

import os
from collections.abc import Iterable
from typing import Any

from bergy import _arrow, _core
from bergy._rows import Rows, RowSource
from bergy.io import FileIO
from bergy.schema import schema_json
from bergy.typedef import Location, as_tuple

__all__ = ["read_files", "write_file"]


def read_files(
    locations: Location | Iterable[Location],
    *,
    schema: Any = None,
    io: FileIO | None = None,
    **options: Any,
) -> Rows:
    """Files or folders as one stream, which `Table.append` takes without pyarrow.

    The options are `format`, `delimiter`, `encoding`, `date_order`, `decimal_mark`, `null_text`,
    `skip_rows`, `no_header`, `truncate_timestamps`, `widen_schema`, `geometry` and `crs`.
    """
    paths = [os.fspath(location) for location in as_tuple(locations)]
    if schema is not None:
        options["schema"] = schema_json(schema)
    return Rows(lambda: _core.files_read(paths, io._handle if io else None, options))


def write_file(rows: Any, location: Location, *, io: FileIO | None = None, **options: Any) -> int:
    """Writes one file, in the format of its extension, and returns the number of rows.

    The options are `format`, `delimiter`, `null_text`, `no_header` and `escape_formulas`.
    Given a scan, it refuses to replace a file of that scan's table, or one that another imported.
    """
    location, storage = os.fspath(location), io._handle if io else None
    if isinstance(rows, RowSource) and (table := rows._origin()) is not None:
        _core.table_check_output(table, location, storage)
    return _core.files_write(_arrow.rows(rows), location, storage, options)
