"""Filters as text."""

from bergy.expressions import BooleanExpression, Text


def parse(expr: str) -> BooleanExpression:
    return Text(expr)
