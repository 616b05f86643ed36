"""Arrow to pandas where nothing says which dtypes to use. No value changes."""

from typing import Any

from bergy._optional import need

pa = need("pyarrow")
pd = need("pandas")


def _nullable(kind: Any) -> Any:
    sign = "U" if pa.types.is_unsigned_integer(kind) else ""
    return pd.api.types.pandas_dtype(f"{sign}Int{kind.bit_width}")


def to_frame(rows: Any, **options: Any) -> Any:
    """As `rows.to_pandas`, except that integers beside nulls stay integers."""
    if "types_mapper" in options or "integer_object_nulls" in options:
        return rows.to_pandas(**options)
    gapped = [
        position
        for position, column in enumerate(rows.columns)
        if pa.types.is_integer(column.type) and column.null_count
    ]
    others = [position for position in range(rows.num_columns) if position not in gapped]
    frame = rows.select(others).to_pandas(integer_object_nulls=True, **options)
    for position in gapped:
        column = rows.column(position)
        frame.insert(
            position, rows.field(position).name, _nullable(column.type).__from_arrow__(column)
        )
    return frame


def _steady_dtype(field: Any) -> Any:
    kind = field.type
    if pa.types.is_integer(kind):
        return _nullable(kind) if field.nullable else None
    if pa.types.is_boolean(kind):
        return pd.BooleanDtype() if field.nullable else None
    has_own = pa.types.is_floating(kind) or pa.types.is_timestamp(kind) or pa.types.is_string(kind)
    return None if has_own else pd.ArrowDtype(kind)


def to_steady_frame(rows: Any) -> Any:
    """Dtypes follow from the schema alone, and none is `object`, which Dask turns into text."""
    # pandas would make a group of each entry of a dictionary, also one that no row has.
    plain = [
        field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
        for field in rows.schema
    ]
    columns = {}
    for field, stored in zip(plain, rows.columns, strict=True):
        column = stored if stored.type == field.type else stored.cast(field.type)
        dtype = _steady_dtype(field)
        columns[field.name] = column.to_pandas() if dtype is None else dtype.__from_arrow__(column)
    return pd.DataFrame(columns, index=pd.RangeIndex(rows.num_rows), copy=False)
