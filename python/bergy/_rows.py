"""Rows on their way out, in the form of whichever library asks for them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from bergy import _core
from bergy._arrow import Capsule
from bergy._optional import need

if TYPE_CHECKING:
    import duckdb
    import geopandas
    import pandas
    import polars
    import pyarrow


class _SchemaCapsule:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_schema__(self) -> object:
        return self._capsule


class _Batch:
    def __init__(self, schema: object, array: object) -> None:
        self._schema = schema
        self._array = array

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._schema, self._array


def _pull(stream: object) -> Iterator[_Batch]:
    while (array := _core.stream_next(stream)) is not None:
        yield _Batch(_core.stream_schema(stream), array)


def _with_dictionaries(schema: Any, columns: Iterable[str]) -> Any:
    pyarrow = need("pyarrow")
    for name in set(columns) & set(schema.names):
        field = schema.field(name)
        encoded = field.with_type(pyarrow.dictionary(pyarrow.int32(), field.type))
        schema = schema.set(schema.get_field_index(name), encoded)
    return schema


class RowSource(ABC):
    """Rows that can be read any number of times. Each reading starts afresh."""

    @abstractmethod
    def _stream(self) -> object:
        """Gives a new stream capsule from the native module."""

    def _origin(self) -> "_core.Handle | None":
        """The table that the rows come from, whose files an export must not replace."""
        return None

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._stream()

    def _batches(self) -> Iterator[object]:
        """Each has `__arrow_c_array__`, to be called once."""
        return _pull(self._stream())

    def to_arrow_batch_reader(
        self, dictionary_columns: Iterable[str] = ()
    ) -> "pyarrow.RecordBatchReader":
        """A `pyarrow.RecordBatchReader`, which holds only a few batches in memory."""
        pyarrow = need("pyarrow")
        stream = self._stream()
        schema = pyarrow.schema(_SchemaCapsule(_core.stream_schema(stream)))
        batches: Iterator[Any] = map(pyarrow.record_batch, _pull(stream))
        if dictionary_columns:
            schema = _with_dictionaries(schema, dictionary_columns)
            batches = (_encode(batch, schema) for batch in batches)
        return pyarrow.RecordBatchReader.from_batches(schema, batches)

    def to_arrow(self, dictionary_columns: Iterable[str] = ()) -> "pyarrow.Table":
        """A `pyarrow.Table`."""
        return self.to_arrow_batch_reader(dictionary_columns).read_all()

    def to_pandas(self, **kwargs: Any) -> "pandas.DataFrame":
        """A `pandas.DataFrame`. The arguments go to `pyarrow.Table.to_pandas`.

        An integer column that has nulls gets a nullable dtype, since floats would change values.
        """
        need("pandas")
        from bergy._frames.plain import to_frame

        return to_frame(self.to_arrow(), **kwargs)

    def to_geopandas(self, geometry: str | None = None, **kwargs: Any) -> "geopandas.GeoDataFrame":
        """A `geopandas.GeoDataFrame`, as `to_pandas` but for the columns of shapes.

        The active one is `geometry`; by default the one of that name, or else the first.
        """
        need("geopandas")
        from bergy._frames.geo import to_geo_frame

        return to_geo_frame(self.to_arrow(), geometry, **kwargs)

    def to_polars(self) -> "polars.DataFrame":
        """A `polars.DataFrame`."""
        frame: polars.DataFrame = need("polars").DataFrame(Capsule(self._stream()))
        return frame

    def to_duckdb(
        self, table_name: str, connection: "duckdb.DuckDBPyConnection | None" = None
    ) -> "duckdb.DuckDBPyConnection":
        """Makes the rows a view that each query streams anew, and returns the connection."""
        from bergy._engines.duckdb import register

        return register(self, table_name, connection)

    def to_duckdb_relation(
        self, connection: "duckdb.DuckDBPyConnection | None" = None
    ) -> "duckdb.DuckDBPyRelation":
        """A DuckDB relation, which each query streams anew."""
        from bergy._engines.duckdb import relation

        return relation(self, connection)

    def as_text(self) -> "Rows":
        """The same rows with every column a string, as the command shows them."""
        return Rows(lambda: _core.stream_as_text(self._stream()), self._origin())


def _encode(batch: Any, schema: Any) -> Any:
    columns = (
        column if column.type == field.type else column.dictionary_encode()
        for column, field in zip(batch.columns, schema, strict=True)
    )
    return type(batch).from_arrays(list(columns), schema=schema)


class Rows(RowSource):
    def __init__(self, start: Callable[[], object], table: "_core.Handle | None" = None) -> None:
        self._start = start
        self._table = table

    def _origin(self) -> "_core.Handle | None":
        return self._table

    def _stream(self) -> object:
        return self._start()
