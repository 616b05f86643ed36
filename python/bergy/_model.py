"""Immutable values that the table spec also spells as JSON."""

import json
from collections.abc import Mapping
from enum import Enum
from typing import Any, Self, TypeAlias

from bergy._optional import need

Json: TypeAlias = dict[str, Any] | list[Any] | str | float | bool


def to_json(value: Any) -> Any:
    if isinstance(value, Model):
        return value.model_dump()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return value


class Model:
    """Compares, hashes, prints and pickles by its attributes, whose names are the JSON keys."""

    def _set(self, **attributes: Any) -> None:
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed")

    def _key(self) -> tuple[Any, ...]:
        return tuple(self._attributes().values())

    def _attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Model) and type(self) is type(other) and self._key() == other._key()
        )

    def __hash__(self) -> int:
        return hash((type(self), self._key()))

    def _arguments(self) -> list[str]:
        """What `repr` shows."""
        return [
            f"{name}={value!r}" for name, value in self._attributes().items() if value is not None
        ]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(self._arguments())})"

    def model_dump(self) -> Json:
        """The table spec's JSON, as Python values."""
        return self._members()

    def _members(self) -> dict[str, Any]:
        attributes = self._attributes().items()
        return {
            name.replace("_", "-"): to_json(item) for name, item in attributes if item is not None
        }

    def model_dump_json(self, indent: int | None = None) -> str:
        """The table spec's JSON."""
        separators = (",", ":") if indent is None else None
        return json.dumps(
            self.model_dump(), indent=indent, separators=separators, ensure_ascii=False
        )

    @classmethod
    def model_validate(cls, data: Any) -> Self:
        """Reads the table spec's JSON. Keys that the constructor does not take are left out."""
        code = cls.__init__.__code__
        taken = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        given = {key.replace("-", "_"): value for key, value in data.items()}
        return cls(**{name: given[name] for name in taken if name in given})

    @classmethod
    def model_validate_json(cls, text: str | bytes) -> Self:
        """Reads the table spec's JSON."""
        return cls.model_validate(json.loads(text))

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """Lets it be a field of a program's own pydantic model, as PyIceberg's classes can."""
        schemas = need("pydantic_core").core_schema
        return schemas.no_info_plain_validator_function(
            lambda given: given if isinstance(given, cls) else cls.model_validate(given),
            serialization=schemas.plain_serializer_function_ser_schema(to_json),
        )


class _Interning(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        made = super().__call__(*arguments, **keywords)
        # By its text, since 16.0 equals 16.
        return _INTERNED.setdefault((cls, repr(made._key())), made)


class Interned(Model, metaclass=_Interning):
    """Equal ones are one object, so `is` works as it does in PyIceberg.

    Its attributes are its constructor's arguments, in order.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._key()


_INTERNED: dict[tuple[type, str], Interned] = {}


def with_fields_first(model: Any) -> list[str]:
    """The `_arguments` of a model whose constructor takes its `fields` one by one."""
    rest = (one for one in Model._arguments(model) if not one.startswith("fields="))
    return [*map(repr, model.fields), *rest]
