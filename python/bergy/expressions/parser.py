"""Filters as text."""

from bergy.expressions import BooleanExpression, Text

__all__ = ["parse"]


def parse(expr: str) -> BooleanExpression:
    return Text(expr)
