"""A scan as a source of Ray Data, and a table as its sink."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, groupby
from typing import Any

from bergy._engines.parts import Part, read_part, write_part
from bergy._optional import need
from bergy.io import FileIO

data = need("ray.data")
block = need("ray.data.block")


class IcebergSource(data.Datasource):  # type: ignore[misc,name-defined]
    def __init__(self, parts: list[Part], schema: Any, io: FileIO) -> None:
        super().__init__()
        self._parts, self._schema, self._io = parts, schema, io

    def estimate_inmemory_data_size(self) -> int:
        """Too little, by what compression has saved."""
        return sum(part.stored_bytes for part in self._parts)

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[Any]:
        return [
            data.ReadTask(
                partial(read_part, part.text, self._io),
                # Ray would take a number of rows for exact.
                block.BlockMetadata(
                    num_rows=None, size_bytes=part.stored_bytes, exec_stats=None, input_files=None
                ),
                schema=self._schema,
                per_task_row_limit=per_task_row_limit,
            )
            for part in self._parts
        ]


def read_dataset(parts: list[Part], schema: Any, io: FileIO) -> Any:
    return data.read_datasource(IcebergSource(parts, schema, io), override_num_blocks=len(parts))


class IcebergSink(data.Datasink):  # type: ignore[misc,name-defined]
    def __init__(
        self,
        layout: str,
        io: FileIO,
        truncate_timestamps: bool,
        commit: Callable[[list[str]], object],
    ) -> None:
        self._shared = layout, io, truncate_timestamps
        self._commit = commit

    def __getstate__(self) -> dict[str, Any]:
        """Workers commit nothing, so they get neither the table nor its catalog."""
        return {"_shared": self._shared}

    def write(self, blocks: Iterable[Any], ctx: Any) -> list[str]:
        tables = (block.BlockAccessor.for_block(each).to_arrow() for each in blocks)
        # An empty block may have no columns either.
        filled = (table for table in tables if len(table) > 0)
        # Ray infers the types of each block by itself.
        runs = groupby(filled, lambda table: table.schema)
        return [write_part(run, *self._shared) for _, run in runs]

    def on_write_complete(self, write_result: Any) -> None:
        self._commit(list(chain.from_iterable(write_result.write_returns)))
