"""Changing a table's columns so that it takes a frame."""

from collections.abc import Iterable, Sequence
from typing import Any

from bergy._frames.layout import Column
from bergy._optional import need
from bergy.exceptions import ValidationError
from bergy.expressions import NotNull
from bergy.schema import Schema
from bergy.table import DataScan, Transaction
from bergy.table.refs import MAIN_BRANCH, SnapshotRefType
from bergy.types import DecimalType, IcebergType, NestedField, PrimitiveType

pa = need("pyarrow")

# Pairs of the table's kind and the frame's.
_SAME_FAMILY = {
    ("int", "long"),
    ("long", "int"),
    ("float", "double"),
    ("double", "float"),
    ("timestamp_ns", "timestamp"),
    ("timestamptz_ns", "timestamptz"),
}
# Iceberg has no such promotion, so the table's rows must be written again.
_WIDER = {
    (whole, other) for whole in ("int", "long") for other in ("float", "double", "decimal")
} | {("timestamp", "timestamp_ns"), ("timestamptz", "timestamptz_ns")}


def schema_of(columns: Sequence[Column]) -> Schema:
    """A column that has no type becomes a string."""
    kinds = (
        (name, pa.string() if pa.types.is_null(values.type) else values.type)
        for name, values, _ in columns
    )
    return Schema.from_arrow(pa.schema(kinds), 3)


def _format_needed(fields: Sequence[NestedField]) -> int:
    inner = (
        max(field.field_type.minimum_format_version(), _format_needed(field.field_type.children()))
        for field in fields
    )
    return max(inner, default=1)


def _alike(old: IcebergType, new: IcebergType) -> bool:
    """Whether the two types are the same, or differ only as a promotion allows."""
    if isinstance(old, DecimalType) and isinstance(new, DecimalType):
        return old.scale == new.scale
    if isinstance(old, PrimitiveType) or old.kind != new.kind:
        return old == new or (old.kind, new.kind) in _SAME_FAMILY
    ours, theirs = old.children(), new.children()
    return [field.name for field in ours] == [field.name for field in theirs] and all(
        _alike(one.field_type, other.field_type) for one, other in zip(ours, theirs, strict=True)
    )


def _wider(old: IcebergType, new: IcebergType) -> IcebergType | None:
    """The type for old rows and new, where no promotion gives one."""
    if isinstance(old, DecimalType) and isinstance(new, DecimalType) and new.scale > old.scale:
        whole = max(old.precision - old.scale, new.precision - new.scale)
        return DecimalType(min(38, whole + new.scale), new.scale)
    if (old.kind, new.kind) not in _WIDER:
        return None
    if isinstance(new, DecimalType):
        return DecimalType(min(38, max(new.precision, 19 + new.scale)), new.scale)
    return IcebergType.model_validate("double") if new.kind == "float" else new


def _evolve(
    transaction: Transaction,
    fields: Sequence[NestedField],
    replaced: dict[str, IcebergType],
    dropped: Sequence[str] = (),
) -> None:
    if _format_needed(fields) > transaction.table_metadata.format_version:
        transaction.upgrade_table_version(3)
    before = transaction.table_metadata.schema().as_struct()
    with transaction.update_schema() as update:
        for name in (*dropped, *replaced):
            update.delete_column(name)
        for name, kind in replaced.items():
            update.add_column((name,), kind, doc=getattr(before.field_by_name(name), "doc", None))
        others = Schema(*(field for field in fields if field.name not in replaced))
        if len(others):
            update.union_by_name(others, keep_required=True, keep_mismatched=True)


def _put_in_order(transaction: Transaction, names: Sequence[str]) -> None:
    if [field.name for field in transaction.table_metadata.schema().fields] != list(names):
        with transaction.update_schema() as update:
            for name in reversed(names):
                update.move_first(name)


def types_of(transaction: Transaction) -> dict[str, IcebergType]:
    return {field.name: field.field_type for field in transaction.table_metadata.schema().fields}


def fit_for_overwrite(transaction: Transaction, columns: Sequence[Column]) -> None:
    """Leaves the table with just these columns. Earlier snapshots keep theirs."""
    old = types_of(transaction)
    names = [column.name for column in columns]
    untyped = {name for name, values, _ in columns if pa.types.is_null(values.type) and name in old}
    fields = [field for field in schema_of(columns).fields if field.name not in untyped]
    replaced = {
        field.name: field.field_type
        for field in fields
        if field.name in old and not _alike(old[field.name], field.field_type)
    }
    _check_branches(transaction, replaced)
    _evolve(transaction, fields, replaced, [name for name in old if name not in names])
    _put_in_order(transaction, names)


def _has_values(rows: DataScan, name: str) -> bool:
    return rows.update(row_filter=NotNull(name), limit=1).count() > 0


def _check_branches(transaction: Transaction, replaced: Iterable[str]) -> None:
    """Refuses to replace a column in which another branch has values.

    A save changes the main branch alone, so the other branch would lose them.
    """
    for branch, ref in transaction.table_metadata.refs.items():
        if branch == MAIN_BRANCH or ref.snapshot_ref_type != SnapshotRefType.BRANCH:
            continue
        for name in replaced:
            if _has_values(transaction.scan().update(ref=branch), name):
                raise ValidationError(
                    f"column '{name}' needs another type, and branch '{branch}' would lose its "
                    "values: remove the branch, or cast the frame's column"
                )


def fit_for_adding(transaction: Transaction, columns: Sequence[Column]) -> None:
    """Adds and widens columns, and loses no value."""
    old, rows = types_of(transaction), transaction.scan()
    blank = {column.name for column in columns if is_blank(column.values) and column.name in old}
    fields = [field for field in schema_of(columns).fields if field.name not in blank]
    unlike = {
        field.name: field.field_type
        for field in fields
        if field.name in old and not _alike(old[field.name], field.field_type)
    }
    unused = {
        name: kind
        for name, kind in unlike.items()
        if old[name].kind == "string" and not _has_values(rows, name)
    }
    widened = {name: wider for name, kind in unlike.items() if (wider := _wider(old[name], kind))}
    _check_branches(transaction, unused | widened)
    _evolve(transaction, fields, unused)
    for name, kind in widened.items():
        transaction.rewrite_column((name,), kind)
    _put_in_order(transaction, list(old | types_of(transaction)))


def is_blank(values: Any) -> bool:
    """pandas makes a column with no value a float or an object, whatever it is meant to be."""
    return bool(values.null_count == len(values))
