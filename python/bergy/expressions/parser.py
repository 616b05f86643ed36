"""Filters as text."""

from bergy.expressions import BooleanExpression, Text

__all__ = ["parse"]


def parse(expr: str) -> BooleanExpression:
    """Reads the text of docs/filters.md. Raises ValueError if it is malformed."""
    return Text(expr)
