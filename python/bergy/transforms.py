"""The functions of a column that a table is partitioned or sorted by."""

import re
from typing import Any, ClassVar

from bergy._model import Model
from bergy.types import DateType, IcebergType, IntegerType, StringType

__all__ = [
    "BucketTransform",
    "DayTransform",
    "HourTransform",
    "IdentityTransform",
    "MonthTransform",
    "Transform",
    "TruncateTransform",
    "UnknownTransform",
    "VoidTransform",
    "YearTransform",
    "parse_transform",
]


class Transform(Model):
    kind: ClassVar[str]
    preserves_order: ClassVar[bool] = True

    def result_type(self, source: IcebergType) -> IcebergType:
        return IntegerType()

    def __str__(self) -> str:
        return self.kind + "".join(f"[{parameter}]" for parameter in self._key())

    def model_dump(self) -> Any:
        return str(self)


class _KeepsType(Transform):
    def result_type(self, source: IcebergType) -> IcebergType:
        return source


class IdentityTransform(_KeepsType):
    kind = "identity"


class VoidTransform(_KeepsType):
    kind = "void"
    preserves_order = False


class TruncateTransform(_KeepsType):
    kind = "truncate"
    width: int

    def __init__(self, width: int) -> None:
        self._set(width=width)


class BucketTransform(Transform):
    kind = "bucket"
    preserves_order = False
    num_buckets: int

    def __init__(self, num_buckets: int) -> None:
        self._set(num_buckets=num_buckets)


class YearTransform(Transform):
    kind = "year"


class MonthTransform(Transform):
    kind = "month"


class DayTransform(Transform):
    kind = "day"

    def result_type(self, source: IcebergType) -> IcebergType:
        return DateType()


class HourTransform(Transform):
    kind = "hour"


class UnknownTransform(Transform):
    kind = "unknown"
    preserves_order = False
    transform: str

    def __init__(self, transform: str) -> None:
        self._set(transform=transform)

    def result_type(self, source: IcebergType) -> IcebergType:
        return StringType()

    def __str__(self) -> str:
        return self.transform


def parse_transform(v: Transform | str) -> Transform:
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


def term(transform: Transform | str, column: str) -> str:
    """Spells a transform of a column as the library reads it."""
    return f"{transform}({quoted(column)})"
