"""Filters built from parts. `str()` gives the text of docs/filters.md, which works as well."""

import json
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self, cast

from bergy import _core
from bergy._model import Model
from bergy.exceptions import UnsupportedError
from bergy.expressions.literals import Literal, literal
from bergy.schema import Schema
from bergy.typedef import as_tuple

__all__ = [
    "ALWAYS_TRUE",
    "AlwaysFalse",
    "AlwaysTrue",
    "And",
    "BboxIntersects",
    "BooleanExpression",
    "EqualTo",
    "Filter",
    "GreaterThan",
    "GreaterThanOrEqual",
    "In",
    "IsNaN",
    "IsNull",
    "LessThan",
    "LessThanOrEqual",
    "LiteralPredicate",
    "Not",
    "NotEqualTo",
    "NotIn",
    "NotNaN",
    "NotNull",
    "NotStartsWith",
    "Or",
    "Reference",
    "STContains",
    "STDWithin",
    "STIntersects",
    "STWithin",
    "SetPredicate",
    "SpatialPredicate",
    "StartsWith",
    "UnaryPredicate",
    "UnboundPredicate",
]

_literal = literal


class BooleanExpression:
    """A condition on rows. Two are equal if they have the same text."""

    def __init__(self, handle: "_core.Handle", *arguments: Any) -> None:
        self._handle = handle
        self._arguments = arguments

    def check(self, schema: Schema, case_sensitive: bool = True) -> None:
        """Raises ValueError where a scan of a table with this schema would."""
        _core.expr_check(self._handle, schema._json, not case_sensitive)

    def __and__(self, other: "Filter") -> "BooleanExpression":
        return And(self, other)

    def __or__(self, other: "Filter") -> "BooleanExpression":
        return Or(self, other)

    def __invert__(self) -> "BooleanExpression":
        return Not(self)

    def model_dump(self) -> bool | dict[str, Any]:
        """The REST catalog spec's JSON, as Python values."""
        raise UnsupportedError(f"only a filter that is built of plain tests has JSON, not {self}")

    def model_dump_json(self) -> str:
        """The REST catalog spec's JSON."""
        return json.dumps(self.model_dump(), separators=(",", ":"), ensure_ascii=False)

    @staticmethod
    def model_validate_json(text: str | bytes) -> "BooleanExpression":
        """Reads the REST catalog spec's JSON."""
        return _from_json(json.loads(text))

    def __bool__(self) -> bool:
        """`a and b` would be just `b`, and a delete by it would take too many rows."""
        raise TypeError("a filter is neither true nor false: combine filters with &, | and ~")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BooleanExpression) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return _core.expr_format(self._handle)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self._arguments))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments


Filter = BooleanExpression | str


class Text(BooleanExpression):
    def __init__(self, text: str) -> None:
        super().__init__(_core.expr_parse(text), text)


def as_expression(given: Filter) -> BooleanExpression:
    if isinstance(given, str):
        return Text(given)
    if not isinstance(given, BooleanExpression):
        kind = f"{type(given).__module__}.{type(given).__name__}"
        raise TypeError(f"a filter is text or comes from bergy.expressions, but this is a {kind}")
    return given


class _Constant(BooleanExpression):
    """Each has one object, so `is` works as it does in PyIceberg."""

    _only: ClassVar[Any] = None

    def __new__(cls) -> Self:
        if cls._only is None:
            cls._only = super().__new__(cls)
        return cast(Self, cls._only)

    def model_dump(self) -> bool:
        return isinstance(self, AlwaysTrue)


class AlwaysTrue(_Constant):
    """Matches every row."""

    def __init__(self) -> None:
        super().__init__(_core.expr_and())


class AlwaysFalse(_Constant):
    """Matches no row."""

    def __init__(self) -> None:
        super().__init__(_core.expr_or())


ALWAYS_TRUE = AlwaysTrue()


class _Chain(BooleanExpression):
    """Kept flat, so that one built a term at a time has no depth to recurse through."""

    def __init__(self, left: Filter, right: Filter, *rest: Filter) -> None:
        given = [as_expression(term) for term in (left, right, *rest)]
        terms: list[BooleanExpression] = []
        for term in given:
            terms.extend(term._arguments if type(term) is type(self) else (term,))
        join = _core.expr_and if isinstance(self, And) else _core.expr_or
        super().__init__(join(*(term._handle for term in given)), *terms)

    @property
    def left(self) -> BooleanExpression:
        """The first term."""
        return as_expression(self._arguments[0])

    @property
    def right(self) -> BooleanExpression:
        """The other terms, joined in the same way."""
        rest = self._arguments[1:]
        return type(self)(*rest) if len(rest) > 1 else as_expression(rest[0])

    def __invert__(self) -> BooleanExpression:
        return (Or if isinstance(self, And) else And)(*(~term for term in self._arguments))

    def model_dump(self) -> dict[str, Any]:
        terms = [term.model_dump() for term in self._arguments]
        return dict(_halves(type(self).__name__.lower(), terms))


def _halves(kind: str, terms: list[Any]) -> Any:
    """The JSON joins terms in pairs. Halving keeps a long chain shallow."""
    if len(terms) == 1:
        return terms[0]
    left, right = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    return {"type": kind, "left": _halves(kind, left), "right": _halves(kind, right)}


class And(_Chain):
    """Matches where all terms do."""


class Or(_Chain):
    """Matches where any term does."""


class Not(BooleanExpression):
    """Matches where `child` is false, and not where a null makes it unknown."""

    def __init__(self, child: Filter) -> None:
        self.child = as_expression(child)
        super().__init__(_core.expr_not(self.child._handle), self.child)

    def __invert__(self) -> BooleanExpression:
        return self.child

    def model_dump(self) -> dict[str, Any]:
        return {"type": "not", "child": self.child.model_dump()}


class Reference(Model):
    """A column, named with dots if it is nested."""

    name: str

    def __init__(self, name: str) -> None:
        self._set(name=name)

    def model_dump(self) -> str:
        return self.name

    @classmethod
    def model_validate(cls, data: Any) -> Self:
        return cls(data)


class UnboundPredicate(BooleanExpression):
    """A test of one column."""

    _op: ClassVar[int]  # A bergy_op.

    def __init__(
        self, term: Reference | str, literals: Iterable[Literal[Any]], *arguments: Any
    ) -> None:
        self.term = Reference(term) if isinstance(term, str) else term
        handle = _core.expr_predicate(self.term.name, self._op, [one._native for one in literals])
        super().__init__(handle, self.term.name, *arguments)

    def __invert__(self) -> BooleanExpression:
        opposite = _OPPOSITES.get(type(self))
        return opposite(*self._arguments) if opposite else Not(self)

    def model_dump(self) -> bool | dict[str, Any]:
        if type(self) not in _JSON_NAMES:
            return super().model_dump()
        dumped: dict[str, Any] = {"term": self.term.name, "type": _JSON_NAMES[type(self)]}
        if isinstance(self, LiteralPredicate):
            dumped["value"] = self.literal.model_dump()
        elif isinstance(self, SetPredicate):
            dumped["values"] = [literal(value).model_dump() for value in self._arguments[1]]
        return dumped


class UnaryPredicate(UnboundPredicate):
    """A test of a column that takes no value."""

    def __init__(self, term: Reference | str) -> None:
        super().__init__(term, ())


class LiteralPredicate(UnboundPredicate):
    """A comparison of a column with one value."""

    def __init__(self, term: Reference | str, literal: Any = None, *, value: Any = None) -> None:
        self.literal = _literal(value if literal is None else literal)
        super().__init__(term, (self.literal,), self.literal.value)

    def __invert__(self) -> BooleanExpression:
        opposite = _OPPOSITES_BUT_FOR_NAN.get(type(self))
        if opposite and not self.literal._may_be_number():
            return opposite(*self._arguments)
        return super().__invert__()


class SetPredicate(UnboundPredicate):
    """A comparison of a column with a set of values."""

    def __init__(
        self,
        term: Reference | str,
        literals: Iterable[Any] | None = None,
        *,
        values: Iterable[Any] = (),
    ) -> None:
        self.literals = set(map(literal, as_tuple(values if literals is None else literals)))
        ordered = sorted(self.literals, key=Literal._key)
        super().__init__(term, ordered, [one.value for one in ordered])


class IsNull(UnaryPredicate):
    """The value is null."""

    _op = 1


class NotNull(UnaryPredicate):
    """The value is not null."""

    _op = 2


class IsNaN(UnaryPredicate):
    """A float or a double is NaN."""

    _op = 3


class NotNaN(UnaryPredicate):
    """A float or a double is neither NaN nor null."""

    _op = 4


class LessThan(LiteralPredicate):
    """`term < literal`."""

    _op = 5


class LessThanOrEqual(LiteralPredicate):
    """`term <= literal`."""

    _op = 6


class GreaterThan(LiteralPredicate):
    """`term > literal`."""

    _op = 7


class GreaterThanOrEqual(LiteralPredicate):
    """`term >= literal`."""

    _op = 8


class EqualTo(LiteralPredicate):
    """`term = literal`."""

    _op = 9


class NotEqualTo(LiteralPredicate):
    """`term != literal`, which a null does not match."""

    _op = 10


class In(SetPredicate):
    """The value is one of the literals."""

    _op = 11


class NotIn(SetPredicate):
    """The value is none of the literals, and is not null."""

    _op = 12


class StartsWith(LiteralPredicate):
    """A string starts with the literal, in which no character is special."""

    _op = 13


class NotStartsWith(LiteralPredicate):
    """A string does not start with the literal, and is not null."""

    _op = 14


class BboxIntersects(UnboundPredicate):
    """The shape's envelope meets the box, which crosses 180° if `xmin` is above `xmax`."""

    _op = 15

    def __init__(
        self, term: Reference | str, xmin: float, ymin: float, xmax: float, ymax: float
    ) -> None:
        self.box = float(xmin), float(ymin), float(xmax), float(ymax)
        super().__init__(term, map(literal, self.box), *self.box)


class SpatialPredicate(UnboundPredicate):
    """`shape` is WKT, WKB, a GeoJSON mapping, or a geometry of Shapely."""

    def __init__(self, term: Reference | str, shape: Any, *numbers: float) -> None:
        self.shape = json.dumps(shape) if isinstance(shape, dict) else getattr(shape, "wkb", shape)
        super().__init__(term, map(literal, (self.shape, *numbers)), self.shape, *numbers)


class STIntersects(SpatialPredicate):
    """The row's shape and `shape` have a point in common."""

    _op = 16


class STWithin(SpatialPredicate):
    """The row's shape lies within `shape`."""

    _op = 17


class STContains(SpatialPredicate):
    """The row's shape contains `shape`."""

    _op = 18


class STDWithin(SpatialPredicate):
    """The row's shape is at most `distance` from `shape`. See docs/geospatial.md."""

    _op = 19

    def __init__(self, term: Reference | str, shape: Any, distance: float) -> None:
        self.distance = float(distance)
        super().__init__(term, shape, self.distance)


def _both_ways(*pairs: tuple[Any, Any]) -> dict[type, Callable[..., BooleanExpression]]:
    return {one: other for pair in pairs for one, other in (pair, pair[::-1])}


_OPPOSITES = _both_ways(
    (IsNull, NotNull),
    (IsNaN, NotNaN),
    (EqualTo, NotEqualTo),
    (In, NotIn),
    (StartsWith, NotStartsWith),
)
# A NaN fails both tests of a pair, and so passes the negation of either.
_OPPOSITES_BUT_FOR_NAN = _both_ways((LessThan, GreaterThanOrEqual), (GreaterThan, LessThanOrEqual))
_JSON_NAMES: dict[Any, str] = {
    IsNull: "is-null",
    NotNull: "not-null",
    IsNaN: "is-nan",
    NotNaN: "not-nan",
    LessThan: "lt",
    LessThanOrEqual: "lt-eq",
    GreaterThan: "gt",
    GreaterThanOrEqual: "gt-eq",
    EqualTo: "eq",
    NotEqualTo: "not-eq",
    In: "in",
    NotIn: "not-in",
    StartsWith: "starts-with",
    NotStartsWith: "not-starts-with",
}
_TESTS: dict[str, Callable[..., BooleanExpression]] = {v: k for k, v in _JSON_NAMES.items()}


def _from_json(data: Any) -> BooleanExpression:
    match data:
        case True | {"type": "true"}:
            return AlwaysTrue()
        case False | {"type": "false"}:
            return AlwaysFalse()
        case {"type": "and" | "or" as kind, "left": left, "right": right}:
            return (And if kind == "and" else Or)(_from_json(left), _from_json(right))
        case {"type": "not", "child": child}:
            return Not(_from_json(child))
        case {"type": str(kind), "term": str(term)} if kind in _TESTS:
            operands = {key: data[key] for key in ("value", "values") if key in data}
            # A set with no list of values must not pass for the empty set.
            if ("values" in operands) == (kind in ("in", "not-in")):
                return _TESTS[kind](term, **operands)
    raise ValueError(f"{data!r} is not the JSON of a filter")
