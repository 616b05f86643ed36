"""Single values as a manifest stores them, to and from the native module's `bergy_value`."""

from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any
from uuid import UUID

from bergy._values import microseconds
from bergy.types import DecimalType, IcebergType

if TYPE_CHECKING:
    from bergy._core import _Value

# In the order of bergy_kind.
KINDS = """unknown boolean int long float double decimal date time timestamp timestamptz
    timestamp_ns timestamptz_ns string uuid fixed binary geometry geography variant struct list
    map""".split()
_EPOCH = date(1970, 1, 1)


def _unscaled(value: Decimal | int, kind: DecimalType) -> int:
    """By whole numbers, since arithmetic on a Decimal rounds to 28 digits."""
    numerator, denominator = value.as_integer_ratio()
    unscaled, rest = divmod(numerator * 10**kind.scale, denominator)
    if rest:
        raise ValueError(f"{value} has more digits after the point than {kind}")
    return int(unscaled)


def _content(kind: IcebergType, value: Any) -> Any:
    match kind.kind, value:
        case "decimal", Decimal() | int() if isinstance(kind, DecimalType):
            return divmod(_unscaled(value, kind), 2**64)
        case "timestamp" | "timestamptz", datetime():
            return microseconds(value)
        case "timestamp_ns" | "timestamptz_ns", datetime():
            return microseconds(value) * 1000 + getattr(value, "nanosecond", 0)
        case "date", date() if not isinstance(value, datetime):
            return (value - _EPOCH).days
        case "time", time() if value.tzinfo is None:
            return microseconds(datetime.combine(_EPOCH, value))
        case "uuid", UUID() | str():
            return UUID(str(value)).bytes
        case _, str():
            return value.encode()
    return value


def to_native(kind: IcebergType, value: Any) -> "_Value":
    return KINDS.index(kind.kind), getattr(kind, "scale", 0), _content(kind, value)


def from_native(native: "_Value") -> Any:
    number, scale, content = native
    match None if content is None else KINDS[number]:
        case "decimal":
            return Decimal(f"{content[0] * 2**64 + content[1]}e-{scale}")
        case "boolean":
            return bool(content)
        case "string":
            return content.decode()
        case "uuid":
            return UUID(bytes=content)
    return content
