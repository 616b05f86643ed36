"""The types of columns."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, ClassVar, Literal

from bergy._model import Interned, Model
from bergy._values import value_from_json, value_to_json
from bergy.exceptions import ValidationError

__all__ = [
    "BinaryType",
    "BooleanType",
    "DEFAULT_CRS",
    "DEFAULT_GEOGRAPHY_ALGORITHM",
    "DEFAULT_GEOGRAPHY_CRS",
    "DEFAULT_GEOMETRY_CRS",
    "DateType",
    "DecimalType",
    "DoubleType",
    "FixedType",
    "FloatType",
    "GeographyType",
    "GeometryType",
    "IcebergType",
    "IntegerType",
    "ListType",
    "LongType",
    "MapType",
    "NestedField",
    "PrimitiveType",
    "StringType",
    "StructType",
    "TimeType",
    "TimestampNanoType",
    "TimestampType",
    "TimestamptzNanoType",
    "TimestamptzType",
    "UUIDType",
    "UnknownType",
    "VariantType",
]

DEFAULT_CRS = DEFAULT_GEOMETRY_CRS = DEFAULT_GEOGRAPHY_CRS = "OGC:CRS84"
DEFAULT_GEOGRAPHY_ALGORITHM = "spherical"


class IcebergType(Model):
    """The type of a column. `model_dump()` spells it as the table spec does."""

    kind: ClassVar[str]
    is_primitive: ClassVar[bool] = False
    is_struct: ClassVar[bool] = False

    def children(self) -> tuple["NestedField", ...]:
        """A struct's fields, a list's element, or a map's key and value."""
        return ()

    def minimum_format_version(self) -> int:
        """The first table format that has this type."""
        return 3 if self.kind in _FROM_FORMAT_3 else 1

    def __str__(self) -> str:
        return self.kind

    def _text(self) -> str:
        """As the command prints it. Only the types of shapes have another `str()`."""
        return str(self)

    def model_dump(self) -> str | dict[str, Any]:
        return self._text()

    @classmethod
    def model_validate(cls, data: Any) -> "IcebergType":
        return as_type(data)


class PrimitiveType(IcebergType, Interned):
    """A type whose values have no parts."""

    is_primitive = True


class BooleanType(PrimitiveType):
    """True or false."""

    kind = "boolean"


class IntegerType(PrimitiveType):
    """A signed 32-bit integer."""

    kind = "int"
    min, max = -(2**31), 2**31 - 1


class LongType(PrimitiveType):
    """A signed 64-bit integer."""

    kind = "long"
    min, max = -(2**63), 2**63 - 1


class FloatType(PrimitiveType):
    """A 32-bit floating-point number."""

    kind = "float"
    min, max = -3.4028235e38, 3.4028235e38


class DoubleType(PrimitiveType):
    """A 64-bit floating-point number."""

    kind = "double"


class DateType(PrimitiveType):
    """A day, with no time or zone."""

    kind = "date"


class TimeType(PrimitiveType):
    """A time of day in microseconds, with no zone."""

    kind = "time"


class TimestampType(PrimitiveType):
    """A date and a time in microseconds, with no zone."""

    kind = "timestamp"


class TimestamptzType(PrimitiveType):
    """A moment in microseconds, stored in UTC."""

    kind = "timestamptz"


class TimestampNanoType(PrimitiveType):
    """A date and a time in nanoseconds, with no zone."""

    kind = "timestamp_ns"


class TimestamptzNanoType(PrimitiveType):
    """A moment in nanoseconds, stored in UTC."""

    kind = "timestamptz_ns"


class StringType(PrimitiveType):
    """Text, in UTF-8."""

    kind = "string"


class UUIDType(PrimitiveType):
    """A UUID, of 16 bytes."""

    kind = "uuid"


class BinaryType(PrimitiveType):
    """Bytes, of any length."""

    kind = "binary"


class UnknownType(PrimitiveType):
    """Always null, until the column is given a type."""

    kind = "unknown"


class VariantType(IcebergType):
    """Values of any structure, as in JSON."""

    kind = "variant"


class FixedType(PrimitiveType):
    """Exactly `length` bytes."""

    kind = "fixed"
    length: int

    def __init__(self, length: int) -> None:
        self._set(length=int(length))

    def __len__(self) -> int:
        return self.length

    def __str__(self) -> str:
        return f"fixed[{self.length}]"


class DecimalType(PrimitiveType):
    """A number of up to `precision` digits, of which `scale` are after the point."""

    kind = "decimal"
    precision: int
    scale: int

    def __init__(self, precision: int, scale: int) -> None:
        if not 1 <= int(precision) <= 38:
            raise ValidationError(f"a decimal has from 1 to 38 digits, not {precision}")
        self._set(precision=int(precision), scale=int(scale))

    def __str__(self) -> str:
        return f"decimal({self.precision}, {self.scale})"


class GeometryType(PrimitiveType):
    """A shape in a plane, whose edges are straight."""

    kind = "geometry"
    crs: str

    def __init__(self, crs: str = DEFAULT_CRS) -> None:
        self._set(crs=crs)

    def _arguments(self) -> list[str]:
        return [] if self.crs == DEFAULT_CRS else super()._arguments()

    def _text(self) -> str:
        return self.kind if self == GeometryType() else f"geometry({self.crs})"

    def __str__(self) -> str:
        return self.kind if self == GeometryType() else f"geometry('{self.crs}')"


class GeographyType(PrimitiveType):
    """A shape on the earth, whose edges follow `algorithm`."""

    kind = "geography"
    crs: str
    algorithm: str

    def __init__(
        self, crs: str = DEFAULT_CRS, algorithm: str = DEFAULT_GEOGRAPHY_ALGORITHM
    ) -> None:
        self._set(crs=crs, algorithm=algorithm)

    def _arguments(self) -> list[str]:
        usual = Model._arguments(GeographyType())
        return [one for one in super()._arguments() if one not in usual]

    def _text(self) -> str:
        return self.kind if self == GeographyType() else f"geography({self.crs}, {self.algorithm})"

    def __str__(self) -> str:
        if self.algorithm != DEFAULT_GEOGRAPHY_ALGORITHM or "," in self.crs:
            return f"geography('{self.crs}', '{self.algorithm}')"
        return self.kind if self == GeographyType() else f"geography('{self.crs}')"


class NestedField(Model):
    """A column, at any depth. Its type may be given as text, such as "decimal(9, 2)"."""

    field_id: int
    name: str
    field_type: IcebergType
    required: bool
    doc: str | None
    initial_default: Any
    write_default: Any
    is_primitive: ClassVar[bool] = False

    def __init__(
        self,
        field_id: int | None = None,
        name: str | None = None,
        field_type: IcebergType | str | None = None,
        required: bool = False,
        doc: str | None = None,
        initial_default: Any = None,
        write_default: Any = None,
        *,
        id: int | None = None,
        type: IcebergType | str | None = None,
    ) -> None:
        field_id = id if field_id is None else field_id
        given = type if field_type is None else field_type
        if field_id is None or name is None or given is None:
            raise ValueError("a field needs an id, a name and a type")
        parsed = as_type(given)
        self._set(
            field_id=field_id,
            name=name,
            field_type=parsed,
            required=required,
            doc=doc,
            initial_default=value_from_json(parsed.kind, initial_default),
            write_default=value_from_json(parsed.kind, write_default),
        )

    @property
    def optional(self) -> bool:
        """Whether it may be null."""
        return not self.required

    def __hash__(self) -> int:
        return hash((self.field_id, self.name, self.field_type))

    def _arguments(self) -> list[str]:
        """As in PyIceberg, only `str()` shows the comment."""
        return [one for one in super()._arguments() if not one.startswith("doc=")]

    def __str__(self) -> str:
        need = "required" if self.required else "optional"
        doc = f" ({self.doc})" if self.doc else ""
        return f"{self.field_id}: {self.name}: {need} {self.field_type._text()}{doc}"

    def model_dump(self) -> dict[str, Any]:
        members = {
            "id": self.field_id,
            "name": self.name,
            "type": self.field_type.model_dump(),
            "required": self.required,
            "doc": self.doc,
            "initial-default": value_to_json(self.initial_default),
            "write-default": value_to_json(self.write_default),
        }
        return {key: value for key, value in members.items() if value is not None}


class StructType(IcebergType):
    """Named fields, each of its own type."""

    kind = "struct"
    is_struct = True
    fields: tuple[NestedField, ...]

    def __init__(self, *members: NestedField, fields: Iterable[NestedField] = ()) -> None:
        self._set(fields=(*members, *fields))

    def children(self) -> tuple[NestedField, ...]:
        return self.fields

    def field(self, field_id: int) -> NestedField | None:
        """The field with this id, directly within the struct."""
        return next((field for field in self.fields if field.field_id == field_id), None)

    def field_by_name(self, name: str, case_sensitive: bool = True) -> NestedField | None:
        """The field with this name, directly within the struct."""
        fold = str if case_sensitive else str.lower
        return next((field for field in self.fields if fold(field.name) == fold(name)), None)

    def __len__(self) -> int:
        return len(self.fields)

    def _arguments(self) -> list[str]:
        return [f"fields=({', '.join(map(repr, self.fields))}{',' if self.fields else ''})"]

    def __str__(self) -> str:
        return f"struct<{', '.join(map(str, self.fields))}>"

    def model_dump(self) -> dict[str, Any]:
        return {"type": self.kind, "fields": [field.model_dump() for field in self.fields]}


class ListType(IcebergType):
    """Any number of elements of one type."""

    kind = "list"
    element_id: int
    element_type: IcebergType
    element_required: bool

    def __init__(
        self,
        element_id: int,
        element: IcebergType | str | None = None,
        element_required: bool = True,
        *,
        element_type: IcebergType | str | None = None,
        type: Literal["list"] = "list",
    ) -> None:
        given = as_type(element_type if element is None else element)
        self._set(element_id=element_id, element_type=given, element_required=element_required)

    @property
    def element_field(self) -> NestedField:
        """The element, as a field named `element`."""
        return NestedField(self.element_id, "element", self.element_type, self.element_required)

    def children(self) -> tuple[NestedField, ...]:
        return (self.element_field,)

    def _arguments(self) -> list[str]:
        return ["type='list'", *super()._arguments()]

    def __str__(self) -> str:
        return f"list<{self.element_type._text()}>"

    def model_dump(self) -> dict[str, Any]:
        return {
            "type": self.kind,
            "element-id": self.element_id,
            "element": self.element_type.model_dump(),
            "element-required": self.element_required,
        }


class MapType(IcebergType):
    """Keys of one type, each with a value of another."""

    kind = "map"
    key_id: int
    key_type: IcebergType
    value_id: int
    value_type: IcebergType
    value_required: bool

    def __init__(
        self,
        key_id: int,
        key_type: IcebergType | str,
        value_id: int,
        value_type: IcebergType | str,
        value_required: bool = True,
        *,
        type: Literal["map"] = "map",
    ) -> None:
        self._set(key_id=key_id, key_type=as_type(key_type))
        self._set(value_id=value_id, value_type=as_type(value_type), value_required=value_required)

    @property
    def key_field(self) -> NestedField:
        """The key, as a required field named `key`."""
        return NestedField(self.key_id, "key", self.key_type, True)

    @property
    def value_field(self) -> NestedField:
        """The value, as a field named `value`."""
        return NestedField(self.value_id, "value", self.value_type, self.value_required)

    def children(self) -> tuple[NestedField, ...]:
        return (self.key_field, self.value_field)

    def _arguments(self) -> list[str]:
        return ["type='map'", *super()._arguments()]

    def __str__(self) -> str:
        return f"map<{self.key_type._text()}, {self.value_type._text()}>"

    def model_dump(self) -> dict[str, Any]:
        return {
            "type": self.kind,
            "key-id": self.key_id,
            "key": self.key_type.model_dump(),
            "value-id": self.value_id,
            "value": self.value_type.model_dump(),
            "value-required": self.value_required,
        }


_FROM_FORMAT_3 = {"timestamp_ns", "timestamptz_ns", "unknown", "variant", "geometry", "geography"}
_BY_KIND: dict[str, Any] = {cls.kind: cls for cls in PrimitiveType.__subclasses__()}
_BY_KIND[VariantType.kind] = VariantType


@lru_cache(256)
def _from_text(text: str) -> IcebergType:
    match = re.fullmatch(r"(\w+)(?:[(\[](.*)[)\]])?", text, re.DOTALL)
    if match is None or match[1] not in _BY_KIND:
        raise ValidationError(f"there is no primitive type '{text}'")
    kind, inside = match.groups()
    arguments = inside.rsplit(",", kind in ("decimal", "geography")) if inside else ()
    try:
        made: IcebergType = _BY_KIND[kind](*(argument.strip(" '") for argument in arguments))
    except (TypeError, ValueError) as error:
        raise ValidationError(f"'{text}' is no type: {error}") from None
    return made


def as_type(value: Any) -> IcebergType:
    """Takes a type, or the table spec's JSON for one."""
    match value:
        case IcebergType():
            return value
        case str():
            return _from_text(value)
        case {"type": "struct"}:
            return StructType(*map(NestedField.model_validate, value["fields"]))
        case {"type": "list"}:
            return ListType(value["element-id"], value["element"], value["element-required"])
        case {"type": "map"}:
            return MapType(
                *(value[key] for key in ("key-id", "key", "value-id", "value", "value-required"))
            )
    raise TypeError(f"{value!r} is not an Iceberg type")


def rebuilt(field: NestedField, field_id: int, children: list[NestedField]) -> NestedField:
    """The field with another id, and with these in place of the fields within it."""
    inner = nested_type(field.field_type.kind, children) if children else field.field_type
    return NestedField(**{**field._attributes(), "field_id": field_id, "field_type": inner})


def nested_type(kind: str, fields: list[NestedField]) -> IcebergType:
    """The struct, list or map that has these children."""
    if kind == "struct":
        return StructType(*fields)
    first, last = fields[0], fields[-1]
    if kind == "list":
        return ListType(first.field_id, first.field_type, first.required)
    return MapType(first.field_id, first.field_type, last.field_id, last.field_type, last.required)
