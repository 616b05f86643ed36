"""The types of arguments that several modules take, and their plain forms."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self, TypeAlias

__all__ = ["EMPTY_DICT", "Identifier", "Location", "Properties", "Record", "UTF8"]

Identifier: TypeAlias = tuple[str, ...]
Properties: TypeAlias = Mapping[str, Any]
Location: TypeAlias = str | os.PathLike[str]

EMPTY_DICT: Properties = MappingProxyType({})
UTF8 = "utf-8"


class Record(tuple[Any, ...]):
    """Values by position, such as those of a file's partition."""

    __slots__ = ()

    def __new__(cls, *values: Any) -> Self:
        return super().__new__(cls, values)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"Record[{', '.join(map(repr, self))}]"


def as_properties(properties: Properties) -> dict[str, str]:
    """Spells each value as text, and joins the keys of nested mappings with dots."""
    flat = {}
    for key, value in properties.items():
        if isinstance(value, Mapping):
            flat.update({f"{key}.{inner}": text for inner, text in as_properties(value).items()})
        elif value is None:
            raise ValueError(f"the property '{key}' is None: give it a value, or leave it out")
        else:
            flat[key] = str(value).lower() if isinstance(value, bool) else str(value)
    return flat


def as_tuple(value: Any) -> tuple[Any, ...]:
    """Takes one name or path where several may be given, and does not split it into letters."""
    return (value,) if isinstance(value, str | os.PathLike) else tuple(value)
