"""The values that filters compare with. Each takes its column's type when the filter is used."""

import json
import math
import re
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import total_ordering
from typing import Any, Generic, TypeVar
from uuid import UUID

from bergy._model import Model
from bergy._values import microseconds, value_to_json
from bergy.exceptions import ValidationError

__all__ = ["Literal", "literal"]

# bergy_literal_kind.
_BOOL, _INTEGER, _DOUBLE, _DECIMAL, _STRING, _BYTES, _DATE, _TIME, _MICROS, _NANOS = range(1, 11)
_NAIVE_MICROS, _NAIVE_NANOS = 11, 12
_EPOCH = date(1970, 1, 1)
_NUMBER = r"(?i)[\s+-]*([\d.]+(e[+-]?\d+)?|inf(inity)?|nan)\s*"


L = TypeVar("L")


@total_ordering
class Literal(Model, Generic[L]):
    """A value of the Python type `L`."""

    value: L
    _native: tuple[int, float | bytes]

    def __init__(self, value: Any) -> None:
        value = _unwrap(value)
        self._set(value=value, _native=_encode(value))

    def _key(self) -> tuple[Any, ...]:
        return self._native

    def __lt__(self, other: "Literal[Any]") -> bool:
        return bool(self.value < other.value)

    def _may_be_number(self) -> bool:
        """Whether a column of floats might be compared with it."""
        kind = self._native[0]
        if kind == _STRING:
            return re.fullmatch(_NUMBER, str(self.value)) is not None
        return kind in (_INTEGER, _DOUBLE, _DECIMAL)

    def model_dump(self) -> bool | int | float | str:
        """The table spec's JSON for a single value."""
        dumped = value_to_json(self.value)
        if dumped in (math.inf, -math.inf):
            return json.dumps(dumped)  # As text, since JSON has no such number.
        return dumped if isinstance(dumped, bool | int | float) else str(dumped)

    def __repr__(self) -> str:
        return f"literal({self.value!r})"


def literal(value: L | Literal[L]) -> Literal[L]:
    """Marks a value as one, where text would be taken for an expression."""
    made = value if isinstance(value, Literal) else Literal(value)
    if isinstance(made.value, float) and made.value != made.value:
        raise ValidationError("a filter cannot compare with NaN: use IsNaN")
    return made


def _unwrap(value: Any) -> Any:
    """Takes the Python value out of an enum, or out of a scalar of NumPy's or of Arrow's."""
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "as_py"):
        return value.as_py()
    if hasattr(value, "dtype") and hasattr(value, "item"):
        # As a Python value, a nanosecond datetime64 is a bare count.
        return value if _is_datetime64(value) else value.item()
    return value


def _is_datetime64(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind == "M"


def _encode_datetime(value: datetime) -> tuple[int, int]:
    naive = value.utcoffset() is None
    micros = microseconds(value)
    if nanos := getattr(value, "nanosecond", 0):
        return _NAIVE_NANOS if naive else _NANOS, micros * 1000 + nanos
    return _NAIVE_MICROS if naive else _MICROS, micros


def _encode(value: Any) -> tuple[int, float | bytes]:
    match value:
        case bool():
            return _BOOL, value
        case int() if -(2**63) <= value < 2**63:
            return _INTEGER, value
        case int() | Decimal():
            return _DECIMAL, str(value).encode()
        case float():
            return _DOUBLE, value
        case str() | UUID():
            return _STRING, str(value).encode()
        case bytes() | bytearray() | memoryview():
            return _BYTES, bytes(value)
        # pandas' NaT is a datetime that does not equal itself.
        case datetime() if value == value:
            return _encode_datetime(value)
        case date() if value == value:
            return _DATE, (value - _EPOCH).days
        case time() if value.tzinfo is None:
            return _TIME, microseconds(datetime.combine(_EPOCH, value))
        case time():
            return _STRING, value.isoformat().encode()
        case _ if _is_datetime64(value):
            for kind, unit in ((_NAIVE_MICROS, "datetime64[us]"), (_NAIVE_NANOS, "datetime64[ns]")):
                # The round trip fails for NaT, and for a value that the cast wraps or rounds.
                if (cast := value.astype(unit)).astype(value.dtype) == value:
                    return kind, int(cast.astype("int64"))
    raise TypeError(f"a filter cannot compare with {value!r}; for a missing value use IsNull")
