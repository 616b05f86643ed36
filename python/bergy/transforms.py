"""The functions of a column that a table is partitioned or sorted by.

Their values are as a manifest stores them: a date counts days, and a timestamp its own unit.
Python's dates and times are taken too.
"""

import re
from base64 import b64encode
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NoReturn, TypeVar

from bergy import _core
from bergy._arrow import Capsule
from bergy._model import Interned
from bergy._optional import need
from bergy._stored import KINDS, from_native, to_native
from bergy.exceptions import ValidationError
from bergy.schema import Schema
from bergy.types import (
    DateType,
    DecimalType,
    IcebergType,
    IntegerType,
    LongType,
    NestedField,
    StringType,
)

if TYPE_CHECKING:
    from pyarrow import Array, ChunkedArray

__all__ = [
    "BucketTransform",
    "DayTransform",
    "HourTransform",
    "IdentityTransform",
    "MonthTransform",
    "S",
    "T",
    "TimeTransform",
    "Transform",
    "TruncateTransform",
    "UnknownTransform",
    "VoidTransform",
    "YearTransform",
    "parse_transform",
]

S = TypeVar("S")
T = TypeVar("T")


class Transform(Interned, Generic[S, T]):
    """It takes values of the Python type `S`, and gives those of `T`."""

    kind: ClassVar[str]
    preserves_order: ClassVar[bool] = True

    def result_type(self, source: IcebergType) -> IcebergType:
        """The type that it gives for a column of the type `source`."""
        return IntegerType()

    def can_transform(self, source: IcebergType) -> bool:
        """Whether it takes columns of this type."""
        return _core.transform_accepts(str(self), KINDS.index(source.kind))

    def _check(self, source: IcebergType) -> None:
        if not self.can_transform(source):
            raise ValidationError(f"{self} takes no value of type {source}")

    def transform(self, source: IcebergType) -> Callable[[S | None], T | None]:
        """The function for single values of the type `source`."""
        self._check(source)
        text = str(self)
        return lambda value: from_native(_core.transform_apply(text, to_native(source, value)))

    def pyarrow_transform(
        self, source: IcebergType
    ) -> "Callable[[Array | ChunkedArray], Array | ChunkedArray]":
        """The function for whole arrays of the type `source`."""
        self._check(source)
        return lambda values: self._apply_to_array(source, values)

    def _apply_to_array(self, source: IcebergType, values: Any) -> Any:
        pa = need("pyarrow")
        rows = pa.table({"value": _as_source(source, values)}).__arrow_c_stream__()
        stream = Capsule(_core.transform_apply_rows(str(self), rows))
        results = pa.RecordBatchReader.from_stream(stream).read_all().column(0)
        if pa.types.is_date32(results.type):
            results = results.cast(pa.int32())
        return results if isinstance(values, pa.ChunkedArray) else results.combine_chunks()

    def to_human_string(self, source: IcebergType, value: Any) -> str:
        """Spells one of its results, such as `2026-01` for a month. Bytes are in Base64."""
        kind = self.result_type(source)
        if isinstance(value, str):
            return value
        if isinstance(value, bytes) and kind.kind != "uuid":
            return b64encode(value).decode()
        if isinstance(kind, DecimalType) and value is not None:
            return format(value, "f")
        return _core.transform_result_text(str(self), to_native(kind, value))

    @property
    def dedup_name(self) -> str:
        """A spec may not use two transforms with the same such name on one column."""
        return str(self)

    def satisfies_order_of(self, other: "Transform[Any, Any]") -> bool:
        """Whether rows that are sorted by this are also sorted by `other`."""
        return self == other

    def __str__(self) -> str:
        return self.kind + "".join(f"[{parameter}]" for parameter in self._key())

    def model_dump(self) -> str:
        return str(self)

    @classmethod
    def model_validate(cls, data: Any) -> "Transform[Any, Any]":
        return parse_transform(data)


def _as_source(source: IcebergType, values: Any) -> Any:
    """The result depends on the type: a uint64 would be hashed as a decimal, for one."""
    pa = need("pyarrow")
    if isinstance(source, DecimalType):
        return values.cast(pa.decimal128(38, source.scale))  # Truncating may add a digit.
    if source.kind == "int" and values.type == pa.int64():
        return values  # Ints and longs give the same results.
    wide = {"string": pa.large_string(), "binary": pa.large_binary(), "fixed": pa.large_binary()}
    if source.kind in wide:
        return values.cast(wide[source.kind])
    return values.cast(Schema(NestedField(1, "value", source)).as_arrow().field(0).type)


class _KeepsType(Transform[Any, Any]):
    def result_type(self, source: IcebergType) -> IcebergType:
        return source


class IdentityTransform(_KeepsType):
    """The value itself."""

    kind = "identity"

    def transform(self, source: IcebergType) -> Callable[[Any], Any]:
        self._check(source)
        return lambda value: value

    def _apply_to_array(self, source: IcebergType, values: Any) -> Any:
        return values

    def satisfies_order_of(self, other: Transform[Any, Any]) -> bool:
        return other.preserves_order


class VoidTransform(_KeepsType):
    """Always null. It stands in the place of a field that a format 1 table has dropped."""

    kind = "void"
    preserves_order = False

    def transform(self, source: IcebergType) -> Callable[[Any], None]:
        return lambda value: None

    def _apply_to_array(self, source: IcebergType, values: Any) -> Any:
        return need("pyarrow").nulls(len(values), values.type)

    def to_human_string(self, source: IcebergType, value: Any) -> str:
        return "null"


class TruncateTransform(_KeepsType):
    """A number rounded down to a multiple of `width`, or the start of a string or of bytes."""

    kind = "truncate"
    width: int

    def __init__(self, width: int) -> None:
        self._set(width=width)


class BucketTransform(Transform[Any, int]):
    """A number below `num_buckets`, from the value's hash."""

    kind = "bucket"
    preserves_order = False
    num_buckets: int

    def __init__(self, num_buckets: int) -> None:
        self._set(num_buckets=num_buckets)

    def transform(self, source: IcebergType, bucket: bool = True) -> Callable[[Any], int | None]:
        """The function for single values. Without `bucket`, it gives the hash itself."""
        if bucket:
            return super().transform(source)
        self._check(source)
        return lambda value: None if value is None else _core.value_hash(to_native(source, value))

    def apply(self, value: Any) -> int | None:
        """The bucket of an integer or a string. Other types need `transform`."""
        return self.transform(StringType() if isinstance(value, str) else LongType())(value)


class TimeTransform(Transform[S, int]):
    """Counts years, months, days or hours from 1970."""

    @property
    def dedup_name(self) -> str:
        return "time"

    def satisfies_order_of(self, other: Transform[Any, Any]) -> bool:
        periods = ("hour", "day", "month", "year")
        return other.kind in periods[periods.index(self.kind) :]


class YearTransform(TimeTransform[Any]):
    """Years from 1970."""

    kind = "year"


class MonthTransform(TimeTransform[Any]):
    """Months from January 1970."""

    kind = "month"


class DayTransform(TimeTransform[Any]):
    """Days from 1970-01-01."""

    kind = "day"

    def result_type(self, source: IcebergType) -> IcebergType:
        return DateType()


class HourTransform(TimeTransform[Any]):
    """Hours from 1970-01-01T00:00."""

    kind = "hour"


class _CannotApplyError(ValidationError, AttributeError):
    """PyIceberg raises the second."""


class _UnknownText(str):
    """In an UnknownTransform, `transform` is its text, where the others have a method."""

    def __call__(self, source: IcebergType) -> NoReturn:
        raise _CannotApplyError(f"the transform {self} is unknown, and cannot be applied")


class UnknownTransform(Transform[Any, Any]):
    """One that this release does not know. Tables that have it can still be read."""

    kind = "unknown"
    preserves_order = False
    transform: _UnknownText

    def __init__(self, transform: str) -> None:
        self._set(transform=_UnknownText(transform))

    def result_type(self, source: IcebergType) -> IcebergType:
        return StringType()

    def to_human_string(self, source: IcebergType, value: Any) -> str:
        return "null" if value is None else str(value)

    def __str__(self) -> str:
        return str(self.transform)


def parse_transform(v: Transform[Any, Any] | str) -> Transform[Any, Any]:
    """Reads the table spec's name for a transform, such as `day` or `bucket[16]`."""
    if isinstance(v, Transform):
        return v
    if match := re.fullmatch(r"(bucket|truncate)\[(\d+)\]", v):
        return (BucketTransform if match[1] == "bucket" else TruncateTransform)(int(match[2]))
    plain = (
        IdentityTransform,
        VoidTransform,
        YearTransform,
        MonthTransform,
        DayTransform,
        HourTransform,
    )
    return next((cls() for cls in plain if cls.kind == v), UnknownTransform(v))


def quoted(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def term(transform: Transform[Any, Any] | str, column: str) -> str:
    """Spells a transform of a column as the library reads it."""
    return f"{transform}({quoted(column)})"
